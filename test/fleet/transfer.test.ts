import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { Backup, backUp, isIntact, restore } from "../../src/client/backup.ts";
import { HOUR, MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, fleetOf, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig, WEB } from "../support/rig.ts";

const save = async (rig) => Backup.parse(JSON.parse(JSON.stringify(await backUp(rig.client))));

async function moveTo(rig, backup) {
  rig.loseState();
  await restore(rig.client, backup);
  await rig.http("DELETE", `${FLEET}/pause`);
}

async function everything(rig) {
  const get = async (path) => (await rig.http("GET", path)).body;
  const { fleets } = await get("/v1/fleets");
  return {
    fleets: fleets.map(({ pools, ...fleet }) => ({
      ...fleet,
      pools: pools.map(({ reasons: _, ...pool }) => pool),
    })),
    revisions: await Promise.all([1, 2].map((number) => get(`${FLEET}/revisions/${number}`))),
    events: (await rig.events()).slice(0, 12),
    tokens: await get("/v1/tokens"),
  };
}

test("an export restores a controller whole, and paused", async () => {
  const manual = { up: { def: 3, from: "08:00", to: "12:00" } };
  const rig = await Rig.running(poolOn("ec2", 1));
  await rig.apply([poolOn("ec2", 1, { scale: manual }), poolOn("hetzner", 1, { hostname: "jobs" })]);
  await rig.http("PUT", "/v1/fleets/blog", fleetOf([], { main_name: "blog" }));
  await rig.http("POST", `${WEB}/proposals/${(await rig.status()).proposals[0].id}/approve`);
  const { body: request } = await rig.request({ def: "+1", reason: "größer 🌊" }, { "Idempotency-Key": "k" });
  const send = await rig.holderOf({ role: "operator", scope: "shop" });
  await rig.wait(MINUTE);
  await rig.http("POST", `${FLEET}/pools/jobs/pause`);
  const before = await everything(rig);
  const backup = await save(rig);

  rig.loseState();
  rig.network.calls.length = 0;
  expect((await restore(rig.client, backup, true)).fleets).toMatchObject([
    { fleet: "blog" },
    { fleet: "shop" },
  ]);
  expect((await rig.http("GET", "/v1/fleets")).body.fleets).toEqual([]);
  await restore(rig.client, backup);
  expect(await rig.status()).toMatchObject({ state: "paused", pause: { of: "fleet" } });
  for (const fleet of ["shop", "blog"]) await rig.http("DELETE", `/v1/fleets/${fleet}/pause`);
  await rig.wait(10 * MINUTE);
  expect(await everything(rig)).toEqual(before);
  expect(rig.network.changes()).toEqual([]);
  expect((await rig.request({ def: "+1", reason: "größer 🌊" }, { "Idempotency-Key": "k" })).body.id).toBe(
    request.id,
  );
  expect((await send("GET", WEB)).status).toBe(200);
});

test("all 10,000 events come across, and an import that was cut short can be run again", async () => {
  const rig = await Rig.running(poolOn("hetzner", 0));
  const insert = rig.host.database.prepare("INSERT INTO events (at, kind, message) VALUES (0, 'note', ?)");
  for (let number = 0; number < 9_990; number++) insert.run(`${number}`);
  const rows = () => rig.host.database.prepare("SELECT * FROM events ORDER BY id").all();
  const before = rows();
  const backup = await save(rig);
  rig.loseState();
  let writes = 0;
  rig.host.onWrite = () => ++writes === 4_000 && rig.host.crash();
  await expect(restore(rig.client, backup)).rejects.toThrow("the controller failed");
  expect((await restore(rig.client, backup)).fleets).toMatchObject([{ changed: false }]);
  expect(rows().slice(0, before.length)).toEqual(before);
});

test.each([
  ["edited", ({ snapshot }) => snapshot.records.pop(), "checksum"],
  ["from a later release", ({ snapshot }) => snapshot.storage++, "upgrade"],
])("nothing is restored from an export whose last fleet is %s", async (_, spoil, cause) => {
  const rig = await Rig.running(poolOn("hetzner", 1));
  await rig.http("PUT", "/v1/fleets/blog", fleetOf([], { main_name: "blog" }));
  const backup = await save(rig);
  spoil(backup.fleets.at(-1));
  rig.loseState();
  await expect(restore(rig.client, backup)).rejects.toThrow(cause);
  expect(await rig.controller.fleets.names()).toEqual([]);
});

test("an import replaces no fleet, and undoes no revocation", async () => {
  const rig = await Rig.running(poolOn("hetzner", 1));
  const send = await rig.holderOf({ name: "ci" });
  const backup = await save(rig);
  await rig.http("DELETE", "/v1/tokens/ci");
  await expect(restore(rig.client, backup)).rejects.toThrow("has a fleet shop already");
  await restore(rig.client, { ...backup, fleets: [] });
  expect((await send("GET", WEB)).status).toBe(401);
});

test("an export of version 1 opens", async () => {
  const rig = new Rig();
  await rig.until("08:02");
  const backup = Backup.parse(JSON.parse(readFileSync("test/fleet/fixtures/export-1.json", "utf8")));
  expect(await isIntact(backup)).toBe(true);
  await restore(rig.client, backup);
  expect(await rig.status()).toMatchObject({ desired: 4, ready: 4, requests: [{ def: "+1" }] });
  expect((await rig.http("GET", "/v1/tokens")).body.tokens).toMatchObject([
    { role: "operator", scope: ["shop"] },
  ]);
});

describe.each(CLOUDS)("on %s, where the former controller went on after the export,", (cloud) => {
  test("the servers that it made last are not made again", async () => {
    const rig = await Rig.running(
      poolOn(cloud, 1, { max: 3, scale: { up: { def: 3, mode: "auto", from: "08:10", to: "12:00" } } }),
    );
    const backup = await save(rig);
    rig.cloud.conditions.listLagMs = 50 * SECOND;
    await rig.until("08:10:01");
    const peak = rig.watchPeak();
    await moveTo(rig, backup);
    expect((await rig.status()).reasons.at(-1)).toContain("nothing is created or removed before");
    await rig.wait(10 * MINUTE);
    expect([peak(), await rig.status()]).toMatchObject([3, { state: "steady", ready: 3 }]);
  });

  test("a server that was booting then, and has been used and stopped since, is kept", async () => {
    const rig = new Rig();
    await rig.apply(poolOn(cloud, 1));
    await rig.wait(SECOND);
    const backup = await save(rig);
    await rig.wait(4 * MINUTE);
    rig.cloud.stop(rig.ids()[0]);
    await moveTo(rig, backup);
    await rig.wait(HOUR);
    expect(rig.states()).toEqual(["stopped", "running"]);
  });

  test("a pool that was empty then is not taken to be empty still", async () => {
    const rig = await Rig.running(poolOn(cloud, 0));
    const backup = await save(rig);
    rig.cloud.conditions.listLagMs = 30 * SECOND;
    await rig.request({ def: "1" });
    await rig.wait(SECOND);
    await moveTo(rig, backup);
    expect((await rig.apply([])).body.detail).toContain("may have servers not yet seen");
    await rig.apply([], { query: "?dropped=remove" });
    await rig.wait(10 * MINUTE);
    expect([rig.ids(), (await rig.http("GET", FLEET)).body.pools]).toEqual([[], []]);
  });

  test("a fall of the count that it has served costs no stopped server", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    await rig.request({ def: "2", expire: "2m" });
    await rig.wait(MINUTE);
    const backup = await save(rig);
    await rig.wait(5 * MINUTE);
    rig.cloud.stop(rig.ids()[0]);
    await rig.wait(5 * MINUTE);
    await moveTo(rig, backup);
    await rig.wait(HOUR);
    expect(rig.states()).toEqual(["stopped", "running"]);
  });

  test("a server that was booting then, and was used and stopped within its running_timeout, is kept", async () => {
    const rig = new Rig();
    await rig.apply(poolOn(cloud, 1, { running_timeout: 900 }));
    await rig.wait(SECOND);
    const backup = await save(rig);
    await rig.wait(10 * MINUTE);
    const [id] = rig.ids();
    rig.cloud.stop(id);
    await moveTo(rig, backup);
    await rig.wait(HOUR);
    expect(rig.ids()).toContain(id);
  });

  test("a server whose create was in flight then, and that was used and stopped, is kept", async () => {
    const rig = new Rig();
    rig.network.fail("create", { backMs: 5 * SECOND });
    await rig.apply(poolOn(cloud, 1));
    await rig.wait(SECOND);
    const backup = await save(rig);
    await rig.wait(4 * MINUTE);
    const [id] = rig.ids();
    rig.cloud.stop(id);
    await moveTo(rig, backup);
    await rig.wait(HOUR);
    expect(rig.ids()).toContain(id);
  });

  test("and also after the import, the pool stays within max", async () => {
    const up = { def: 3, mode: "auto", from: "08:10", to: "12:00" };
    const former = await Rig.running(poolOn(cloud, 1, { max: 3, scale: { up } }));
    const backup = await save(former);
    // A second controller on the same clock, cloud and network.
    const next = former.hostOf("second");
    const file = new TextEncoder().encode(JSON.stringify(backup.fleets[0].snapshot));
    expect((await next.run("importFleet", { actor: "admin", fleet: "shop", file })).ok).toBe(true);
    former.cloud.conditions.listLagMs = 20 * SECOND;
    await former.until("08:10:05");
    const peak = former.watchPeak();
    former.host.crash();
    former.host.loseAlarm();
    await next.run("resumeFleet", { actor: "admin" });
    await former.wait(10 * MINUTE);
    expect(peak()).toBe(3);
  });
});
