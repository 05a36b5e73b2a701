import { OWNERSHIP } from "../../src/providers/labels.ts";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS } from "../support/fleet-files.ts";
import { FLEET, Rig, SECRETS, START } from "../support/rig.ts";
import { seeded } from "../support/seeded.ts";
import { People } from "./people.ts";
import { LAST_EDGE_MINUTE } from "./random-fleet.ts";
import { Referee } from "./referee.ts";
import { STORAGE_FAULT, Weather } from "./weather.ts";

const STORM_MS = 6 * MINUTE;
/** The longest back-off is 15 minutes, and so is the wait before a protected server is tried again. */
const SETTLES_WITHIN_MINUTES = 25;
const SILENCE_MS = 3 * MINUTE;

/** One seed: a storm of commands and faults, then calm. Answers with every promise that was broken. */
export async function simulate(seed) {
  const random = seeded(seed);
  const limits = { callsPerPass: random.pick([3, 50, 1000]), connections: random.pick([2, 6, 20]) };
  const rig = new Rig({ seed, limits });
  const referee = new Referee(rig);
  const people = new People(rig, random);
  const weather = new Weather(rig, random, referee);
  const isStormy = () => rig.clock.now() < START + STORM_MS;
  const act = () => isStormy() && people.act();

  for (const cloud of CLOUDS) {
    rig.cloud.add({ cloud, name: "web-1" });
    rig.cloud.add({ cloud, labels: { [OWNERSHIP.fleet]: "other", [OWNERSHIP.pool]: "theirs" } });
  }
  rig.network.fateOf = (call) => {
    referee.onSend(call);
    // Some commands are aimed at the moments when a call is in flight.
    if (random.chance(0.05)) rig.clock.after(random.between(0, 200), act);
    return weather.fateOf(call);
  };
  await people.start();
  rig.startCron();
  weather.start();
  while (isStormy()) {
    await rig.wait(random.between(0, 30 * SECOND));
    if (random.chance(0.5)) await act();
    else weather.change();
    for (const [id, { pool, until }] of people.accepted) {
      const now = rig.clock.now();
      if (now < until && !referee.books.requests(pool, now).some((request) => request.id === id))
        referee.breaches.push(`request ${id} was accepted and lost`);
    }
  }

  weather.stop();
  for (const { id } of rig.cloud.servers()) rig.cloud.protect(id, false);
  for (const pool of referee.books.pools()) await rig.http("DELETE", `${FLEET}/pools/${pool}/pause`);
  await rig.until(`08:${LAST_EDGE_MINUTE + 1}`);
  const unsettled = await settle(rig, referee.books);
  return { rig, breaches: [...referee.breaches, ...unsettled, ...leaksAndFaults(rig)] };
}

async function settle(rig, books) {
  for (let minute = 0; minute < SETTLES_WITHIN_MINUTES && (await gaps(rig, books)).length > 0; minute++)
    await rig.wait(MINUTE);
  const changes = rig.network.changes().length;
  await rig.wait(SILENCE_MS);
  const noise = rig.network.changes().slice(changes);
  return [...(await gaps(rig, books)), ...noise.map(({ kind }) => `a ${kind} after it had settled`)];
}

/** How the cloud differs from what is wanted, and from what the controller reports. */
async function gaps(rig, books) {
  const { pools } = (await rig.http("GET", FLEET)).body;
  const found = pools.flatMap((status) =>
    gapOf(rig.servers(status.pool), status, books.termsOf(status.pool, rig.clock.now())),
  );
  const strays = rig.cloud
    .servers()
    .filter(
      ({ labels }) => labels[OWNERSHIP.owner] && !pools.some(({ pool }) => pool === labels[OWNERSHIP.pool]),
    );
  return [...found, ...strays.map(({ id }) => `${id} has leaked`)];
}

function gapOf(servers, status, { desired, max, isFrozen, deleteLock, replaceUnhealthy, dropped }) {
  const ids = (list) =>
    list
      .map(({ id }) => id)
      .sort()
      .join();
  const gap = (what) =>
    `${status.pool} ${what}: wants ${desired} of ${max}, has ${servers.map(({ state }) => state)}`;
  const running = servers.filter(({ state }) => state === "running").length;
  const isMoving =
    status.unconfirmed > 0 || status.servers.some(({ state }) => state === "booting" || state === "removing");
  if (ids(servers) !== ids(status.servers) || isMoving)
    return gap("is still moving, or reports other servers");
  if (isFrozen) return [];
  if (deleteLock) return status.ready >= desired || servers.length >= max ? [] : gap("is short");
  if (dropped) return gap("is not forgotten");
  const kept =
    replaceUnhealthy || desired === 0
      ? 0
      : status.servers.filter(({ state }) => state === "unhealthy").length;
  const isExact = running === Math.min(desired, max - kept) && servers.length === running + kept;
  return isExact && status.ready === running && status.state !== "scaling"
    ? []
    : gap(`is off its count (${status.state})`);
}

function leaksAndFaults({ logs, host }) {
  const written = JSON.stringify(logs) + host.written.join();
  const injected = [STORAGE_FAULT, "the process has died", "passes had stopped"];
  return [
    // JSON turns Infinity and NaN into null, which only a count may be.
    ...host.written
      .filter((row) => /(?<!"desired"):null/.test(row))
      .map((row) => `JSON lost a value: ${row}`),
    ...Object.keys(SECRETS).flatMap((name) => (written.includes(SECRETS[name]) ? `${name} got out` : [])),
    ...logs.flatMap(({ level, message }) =>
      level === "error" && !injected.includes(message) ? message : [],
    ),
  ];
}
