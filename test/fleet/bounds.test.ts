import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, PROVIDERS, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig } from "../support/rig.ts";

function tally(rig) {
  const kinds = Object.groupBy(rig.network.calls.splice(0), ({ kind }) => kind);
  return Object.fromEntries(Object.entries(kinds).map(([kind, calls]) => [kind, calls.length]));
}

test.each([
  ["hetzner", { create: 50, list: 1, actions: 5 }, { list: 2, remove: 50 }],
  ["ec2", { create: 1, list: 1 }, { list: 2, remove: 1 }],
])("0 to 50 and back on %s takes %o, then %o", async (cloud, up, down) => {
  const rig = await Rig.running(poolOn(cloud, 0, { max: 50 }));
  await rig.request({ def: "50" });
  await rig.wait(15 * SECOND);
  expect([(await rig.status()).ready, tally(rig)]).toEqual([50, up]);
  await rig.request({ def: "0" });
  await rig.wait(15 * SECOND);
  expect([(await rig.status()).servers, tally(rig)]).toEqual([[], down]);
});

test.each([
  [3, "at each poll, as one call does it", 4],
  [24, "only once they run", 2],
])("the actions of %i booting Hetzner servers are checked %s", async (count, _, actions) => {
  const rig = await Rig.running(poolOn("hetzner", 0, { max: count }), { bootMs: 35 * SECOND });
  await rig.request({ def: count });
  await rig.wait(45 * SECOND);
  expect([(await rig.status()).ready, tally(rig)]).toEqual([count, { create: count, list: 4, actions }]);
});

test("a pool of several pages shrinks with one delete for each server", async () => {
  const rig = await Rig.running(poolOn("hetzner", 160, { max: 160 }), { deleteMs: 5 * SECOND });
  rig.network.fateOf = () => ({ backMs: 300 });
  await rig.request({ def: "110" });
  await rig.wait(2 * MINUTE);
  expect(await rig.status()).toMatchObject({ state: "steady", ready: 110 });
  expect(rig.network.changes()).toHaveLength(50);
});

test("a pass stays within its calls, and the next goes on at once", async () => {
  const rig = await Rig.running(poolOn("hetzner", 0, { max: 50 }), { limits: { callsPerPass: 8 } });
  rig.network.fateOf = () => ({ pass: rig.host.wakeUps });
  await rig.request({ def: "50" });
  await rig.wait(SECOND);
  const passes = Object.values(Object.groupBy(rig.network.calls, ({ fate }) => fate.pass));
  expect(Math.max(...passes.map(({ length }) => length))).toBe(8);
  expect(rig.servers()).toHaveLength(50);
});

test.each([
  [{ concurrency: 2 }, {}, 2],
  [{ concurrency: 20 }, {}, 6],
  [{ concurrency: 20 }, { connections: 100 }, 20],
])("a provider with %o under %o has %i calls in flight", async (keys, limits, most) => {
  const file = { providers: { hetzner: { ...PROVIDERS.hetzner, ...keys } } };
  const rig = await Rig.running(poolOn("hetzner", 0, { max: 50 }), { file, limits });
  rig.network.fateOf = () => ({ backMs: Infinity });
  await rig.request({ def: "50" });
  await rig.wait(10 * SECOND);
  expect(rig.network.calls).toHaveLength(most);
});

test.each([CLOUDS, CLOUDS.toReversed()])(
  "while %s hangs, a request reaches %s within a second",
  async (hung, sound) => {
    const rig = await Rig.running([poolOn(hung, 0, { hostname: "jobs", max: 50 }), poolOn(sound, 0)]);
    rig.network.fateOf = ({ cloud }) => (cloud === hung ? { outMs: Infinity } : {});
    await rig.http("POST", `${FLEET}/pools/jobs/requests`, { def: "50" });
    for (const count of [5, 1, 8, 0]) {
      await rig.wait(7 * SECOND);
      await rig.request({ def: `${count}` });
      await rig.wait(SECOND);
      expect(rig.servers()).toHaveLength(count);
    }
  },
);

test("a small pool is not kept waiting by a large one on its account", async () => {
  const rig = await Rig.running([poolOn("hetzner", 0, { hostname: "jobs", max: 500 }), poolOn("hetzner", 0)]);
  rig.network.fateOf = () => ({ backMs: 400 });
  await rig.http("POST", `${FLEET}/pools/jobs/requests`, { def: "500" });
  await rig.wait(SECOND);
  await rig.request({ def: "2" });
  await rig.wait(SECOND);
  expect(rig.servers()).toHaveLength(2);
  expect(rig.servers("jobs").length).toBeLessThan(50);
});

test.each(CLOUDS)(
  "an idle fleet of 20 pools on %s lists once a minute, and writes few rows",
  async (cloud) => {
    const rig = await Rig.running(
      Array.from({ length: 20 }, (_, index) => poolOn(cloud, 2, { hostname: `p${index}` })),
    );
    rig.startCron();
    await rig.wait(90 * SECOND);
    tally(rig);
    const { writes, wakeUps } = rig.host;
    await rig.wait(HOUR);
    // Hetzner takes this pool's image by name, and EC2's is looked up each hour.
    expect(tally(rig)).toEqual(cloud === "ec2" ? { list: 60, resolve: 1 } : { list: 60 });
    expect(rig.host.writes - writes).toBe(cloud === "ec2" ? 121 : 120);
    expect(rig.host.wakeUps - wakeUps).toBe(60);
  },
);

test("an alarm that is delivered many times makes no server twice", async () => {
  const rig = await Rig.running(poolOn("hetzner", 0));
  await rig.request({ def: "8" });
  for (let repeat = 0; repeat < 20; repeat++) {
    rig.host.deliverAlarm();
    await rig.wait(10);
  }
  await rig.wait(MINUTE);
  expect([rig.network.sent("create").length, rig.servers().length]).toEqual([8, 8]);
});

test("the watchdog heals a server that was deleted from outside", async () => {
  const rig = await Rig.running(poolOn("ec2", 2));
  rig.cloud.destroy(rig.ids()[0]);
  await rig.http("POST", "/v1/reconcile");
  await rig.wait(SECOND);
  expect(rig.states()).toEqual(["running", "booting"]);
  expect(await rig.events("lost")).toHaveLength(1);
});

test("one call checks the actions of many pools", async () => {
  const pools = (count) =>
    Array.from({ length: 24 }, (_, index) => poolOn("hetzner", count, { hostname: `p${index}` }));
  const rig = await Rig.running(pools(0));
  await rig.apply(pools(1));
  await rig.wait(15 * SECOND);
  expect([(await rig.status("p23")).ready, tally(rig)]).toEqual([1, { create: 24, list: 1, actions: 2 }]);
});
