import { describe, expect, test } from "vitest";
import { SECOND } from "../../src/time/units.ts";
import { CLOUDS, poolOn } from "../support/fleet-files.ts";
import { Rig, WEB } from "../support/rig.ts";

const limited = (cloud = "hetzner", scale = {}) =>
  Rig.running(poolOn(cloud, 2, { max: 6, scale: { min: { def: 1 }, ...scale } }));

test.each(CLOUDS)(
  "a request reaches %s without a listing first, and expires after an hour",
  async (cloud) => {
    const rig = await limited(cloud);
    const { status, body } = await rig.request({ def: "5", reason: "load test" });
    expect(status).toBe(202);
    expect(body).toMatchObject({
      desired: 5,
      until: "2027-01-04T09:00:30.000Z",
      actor: "admin",
      clamped: false,
    });
    await rig.wait(SECOND);
    expect(rig.network.calls[0].kind).toBe("create");
    await rig.until("09:00:29");
    expect(rig.servers()).toHaveLength(5);
    await rig.until("09:00:31");
    expect(rig.servers()).toHaveLength(2);
    expect(await rig.events("expired")).toHaveLength(1);
  },
);

test.each([
  [{ def: "7" }, "above max 6"],
  [{ def: 0 }, "below min 1"],
  [{}, "either def or rule"],
  [{ def: "3", expires: "1h" }, /unknown key "expires".*"expire"/],
  [{ def: "3", expire: "soon" }, "expire: "],
  [{ def: "3", to: "2027-01-03" }, "is not after"],
  [{ rule: "lunch" }, "has no rule"],
  [[], "must be a map"],
])("%j is refused with its cause, and leaves no trace", async (ask, cause) => {
  const rig = await limited();
  const writes = rig.host.writes;
  const { status, body } = await rig.request(ask);
  expect([status, body.detail]).toEqual([422, expect.stringMatching(cause)]);
  expect(rig.host.writes).toBe(writes);
});

test("relative requests add up on the newest fixed one, and are clamped", async () => {
  const rig = await limited();
  const answers = [];
  for (const def of ["5", "3", "+2", "+2"]) answers.push((await rig.request({ def })).body);
  expect(answers.map(({ desired }) => desired)).toEqual([5, 3, 5, 6]);
  expect(answers.at(-1)).toMatchObject({
    clamped: true,
    notes: [expect.stringMatching("max limits it to 6")],
  });
  rig.host.crash();
  await rig.wait(SECOND);
  expect(rig.servers()).toHaveLength(6);
});

test("a repeat of an idempotency key gets the first request, after a restart or a cancel too", async () => {
  const rig = await limited();
  const key = { "Idempotency-Key": "deploy-17" };
  const first = await rig.request({ def: "+1", expire: "1h" }, key);
  rig.host.crash();
  expect((await rig.request({ expire: "1h", def: "+1" }, key)).body).toEqual(first.body);
  expect((await rig.request({ def: "+2" }, key)).status).toBe(422);

  await rig.http("DELETE", `${WEB}/requests/${first.body.id}`);
  const late = await rig.request({ def: "+1", expire: "1h" }, key);
  expect(late.body).toMatchObject({ id: first.body.id, notes: ["this request has already ended"] });
  expect(await rig.status()).toMatchObject({ desired: 2, requests: [] });
});

test("a booking starts and ends on time", async () => {
  const rig = await limited();
  await rig.request({ def: "4", from: "08:20", to: "08:40" });
  const counts = [];
  for (const time of ["08:19:59", "08:20:01", "08:40:01"]) {
    await rig.until(time);
    counts.push(rig.servers().length);
  }
  expect(counts).toEqual([2, 4, 2]);
});

test("an extension adds to the end or moves it, and never shortens", async () => {
  const rig = await limited();
  const { id } = (await rig.request({ def: "4", to: "08:10" })).body;
  const extend = (body) => rig.http("POST", `${WEB}/requests/${id}/extend`, body);
  expect((await extend({ expire: "5m" })).body.until).toBe("2027-01-04T08:15:00.000Z");
  expect((await extend({ to: "08:20" })).body.until).toBe("2027-01-04T08:20:00.000Z");
  expect((await extend({ to: "08:12" })).status).toBe(422);
  expect((await extend({})).status).toBe(422);
  await rig.until("08:19:59");
  expect(rig.servers()).toHaveLength(4);
  await rig.until("08:20:01");
  expect(rig.servers()).toHaveLength(2);
  expect((await extend({ expire: "5m" })).status).toBe(404);
});

test("a cancelled request gives its servers back at once", async () => {
  const rig = await limited();
  const path = `${WEB}/requests/${(await rig.request({ def: "5" })).body.id}`;
  await rig.wait(10 * SECOND);
  expect((await rig.http("DELETE", path)).body).toMatchObject({ desired: 2, requests: [] });
  await rig.wait(SECOND);
  expect(rig.servers()).toHaveLength(2);
  expect((await rig.http("DELETE", path)).status).toBe(404);
});

test("a pool takes a hundred open requests", async () => {
  const rig = await limited();
  for (let count = 0; count < 100; count++) await rig.request({ def: "3" });
  const { status, body } = await rig.request({ def: "3" });
  expect([status, body.detail]).toEqual([409, expect.stringMatching("100 open")]);
});

describe("a named rule", () => {
  const launch = { name: "launch", def: 5, mode: "ondemand", expire: "10m" };

  test("is in force only once requested, for its own expire", async () => {
    const rig = await limited("hetzner", { up: launch });
    expect(rig.servers()).toHaveLength(2);
    await rig.request({ rule: "launch" });
    rig.host.crash();
    await rig.until("08:10:29");
    expect(rig.servers()).toHaveLength(5);
    await rig.until("08:10:31");
    expect(rig.servers()).toHaveLength(2);
  });

  test("is refused outside its window, with the next opening", async () => {
    const rig = await limited("hetzner", { up: { ...launch, from: "12:00", to: "13:00" } });
    expect((await rig.request({ rule: "launch" })).body.detail).toMatch(/next opens at .*12:00/);
  });

  test("keeps its request through an edit, and ends it by leaving the file", async () => {
    const rig = await limited("hetzner", { up: launch });
    await rig.request({ rule: "launch" });
    await rig.apply(poolOn("hetzner", 2, { scale: { up: { ...launch, def: 4 } } }));
    expect((await rig.status()).desired).toBe(4);
    await rig.apply(poolOn("hetzner", 2));
    expect(await rig.status()).toMatchObject({ desired: 2, requests: [] });
  });
});
