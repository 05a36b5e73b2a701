import { expect, test } from "vitest";
import { BYTES_PER_REQUEST, RATE, WRONG_TOKEN_RATE } from "../../src/api/throttle.ts";
import { HOLDS } from "../../src/fleet/limits.ts";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { fleetOf, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig, WEB } from "../support/rig.ts";

test("a token over its rate gets 429 until its budget refills, and holds up no other", async () => {
  const rig = await Rig.running(poolOn("hetzner", 1));
  const send = await rig.holderOf({ role: "admin" });
  const bytes = 1_000_000;
  const large = `#${" ".repeat(bytes)}`;
  let admitted = 0;
  while ((await send("POST", `${FLEET}/snapshot/history`, large)).status !== 429) admitted++;
  expect(admitted).toBe((RATE.burst * BYTES_PER_REQUEST) / bytes);

  const refused = await send("POST", `${WEB}/requests`, { def: "2" });
  expect([refused.status, refused.headers.get("Retry-After")]).toEqual([429, "1"]);
  expect(await rig.status()).toMatchObject({ requests: [] });
  await rig.wait(SECOND);
  expect((await send("POST", `${WEB}/requests`, { def: "2" })).status).toBe(202);
});

test("a flood of wrong tokens stops reaching the Directory, and shuts out no token in use", async () => {
  const rig = new Rig();
  const send = await rig.holderOf({});
  await send("GET", "/v1/fleets");
  const { tokens } = rig.controller;
  let lookUps = 0;
  rig.controller.tokens = (...call) => ++lookUps && tokens(...call);
  for (let guess = 0; guess < 2 * WRONG_TOKEN_RATE.burst; guess++) {
    const Authorization = `Bearer tidescale_${"0".repeat(16)}_${`${guess}`.padStart(64, "0")}`;
    const { status } = await rig.http("GET", "/v1/fleets", undefined, { Authorization });
    expect(status).toBe(guess < WRONG_TOKEN_RATE.burst ? 401 : 429);
  }
  expect([lookUps, rig.logs.filter(({ kind }) => kind === "refused").length]).toEqual([100, 100]);
  expect([(await send("GET", "/v1/fleets")).status, (await rig.http("GET", "/v1/fleets")).status]).toEqual([
    200, 200,
  ]);
});

test("asking about a fleet that does not exist stores nothing", async () => {
  const rig = new Rig();
  expect((await rig.http("GET", FLEET)).status).toBe(404);
  expect(rig.host.database.prepare("SELECT name FROM sqlite_master").all()).toEqual([]);
});

test("a controller takes no more fleets than its watchdog can visit", async () => {
  const rig = await Rig.running(poolOn("hetzner", 0));
  for (let number = 1; number < HOLDS.fleets; number++)
    rig.directory.run("INSERT INTO fleets VALUES (?)", `f${number}`);
  const { body } = await rig.http("PUT", "/v1/fleets/blog", fleetOf([], { main_name: "blog" }));
  expect(body).toMatchObject({ status: 409, detail: expect.stringContaining("500 fleets") });
  expect((await rig.apply(poolOn("hetzner", 1))).status).toBe(200);
});

test("a fleet takes no more requests than its limit", async () => {
  const rig = await Rig.running(poolOn("hetzner", 0));
  await rig.request({ def: "0" });
  const copy = rig.host.database.prepare(
    "INSERT INTO requests SELECT ?, key, record FROM requests WHERE scope = 'web'",
  );
  for (let number = 1; number < HOLDS.requests; number++) copy.run(`pool${number}`);
  rig.host.crash();
  expect((await rig.request({ def: "1" })).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining("10000"),
  });
});

test("a fleet grows to its limit of servers and no further, and says so", async () => {
  const pools = ["a", "b", "c"].map((hostname) =>
    poolOn("ec2", 3_400, { hostname, max: 5_000, running_wait: 60 }),
  );
  const rig = new Rig({ rateLimits: false, bootMs: 0 });
  await rig.apply(pools);
  await rig.wait(MINUTE / 2);
  expect(rig.cloud.servers()).toHaveLength(HOLDS.servers);
  const { pools: statuses } = (await rig.http("GET", FLEET)).body;
  expect(statuses.flatMap(({ problems }) => problems)).toContainEqual(
    expect.stringContaining("limit of 10000 servers"),
  );
});

test("wrong tokens sent at once are held to the burst of 100", async () => {
  const rig = await Rig.running(poolOn("hetzner", 0));
  const send = await rig.holderOf({});
  const headers = { Authorization: `Bearer tidescale_${"0".repeat(16)}_${"0".repeat(64)}` };
  const answers = await Promise.all(
    Array.from({ length: 300 }, () => rig.http("GET", WEB, undefined, headers)),
  );
  const lookedUp = answers.filter(({ status }) => status === 401).length;
  const waitS = Number((await send("GET", WEB)).headers.get("Retry-After"));
  expect({ lookedUp, waitS }).toEqual({ lookedUp: 100, waitS: 1 });
});
