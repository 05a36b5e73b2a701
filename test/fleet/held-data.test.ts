// A server that has run may hold someone's data. None of these is a reason to delete it.
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/time/units.ts";
import { auto, CLOUDS, poolOn } from "../support/fleet-files.ts";
import { Rig, WEB } from "../support/rig.ts";

test("a later dropped=remove, meant for another pool, while its release is waiting", async () => {
  const other = poolOn("ec2", 1, { hostname: "other" });
  const rig = await Rig.running([poolOn("ec2", 2, { delete_lock: true }), other]);
  rig.network.fail("release", { refuse: "denied" }, Infinity);
  await rig.apply([other], { query: "?dropped=release" });
  const { body } = await rig.apply([], { query: "?dropped=remove" });
  expect(body.pools.find(({ pool }) => pool === "web")).toMatchObject({ remove: [] });
  await rig.wait(10 * MINUTE);
  expect([rig.states(), rig.states("other")]).toEqual([["running", "running"], []]);
});

test.each(CLOUDS)("being started again after a substitute was added, on %s", async (cloud) => {
  const rig = await Rig.running(poolOn(cloud, 1));
  const [id] = rig.ids();
  await rig.until("08:20");
  rig.cloud.stop(id);
  await rig.wait(5 * MINUTE);
  expect(rig.ids()).toHaveLength(2);
  rig.cloud.start(id);
  await rig.wait(2 * MINUTE);
  expect(rig.ids()).toEqual([id]);
});

test("being stopped during a short gap between two windows", async () => {
  const up = [auto(3, { from: "07:00", to: "08:29" }), auto(3, { from: "08:30", to: "12:00" })];
  const rig = await Rig.running(poolOn("hetzner", 1, { scale: { up } }));
  rig.cloud.stop(rig.ids()[0]);
  await rig.until("08:35");
  expect(rig.states()).toEqual(["stopped", "running", "running", "running"]);
});

test("being stopped when a request ends that never added a server", async () => {
  const rig = await Rig.running(poolOn("hetzner", 2));
  rig.cloud.stop(rig.ids()[0]);
  await rig.wait(5 * MINUTE);
  await rig.http("POST", `${WEB}/pause`, { expire: "5m" });
  await rig.request({ def: "+1", expire: "1m" });
  await rig.wait(10 * MINUTE);
  expect(rig.states()).toEqual(["stopped", "running", "running"]);
});

test("doing the work while protected, stopped servers fill a lowered max", async () => {
  const rig = await Rig.running(poolOn("hetzner", 2, { max: 4 }));
  for (const id of rig.ids()) {
    rig.cloud.protect(id);
    rig.cloud.stop(id);
  }
  await rig.wait(5 * MINUTE);
  await rig.apply(poolOn("hetzner", 2, { max: 2 }));
  await rig.wait(2 * MINUTE);
  expect(rig.states()).toEqual(["stopped", "stopped", "running", "running"]);
  expect((await rig.status()).problems).toContainEqual(expect.stringMatching(/above max 2.*protection/));
});

test("being old, and first seen while it restarts", async () => {
  const rig = await Rig.running(poolOn("hetzner", 1));
  const { "tidescale-intent": _, ...labels } = rig.servers()[0].labels;
  await rig.http("POST", `${WEB}/pause`, { expire: "5s" });
  await rig.request({ def: "2", expire: "1d" });
  rig.cloud.conditions.bootMs = MINUTE;
  const createdAt = rig.clock.now() - 30 * DAY;
  const { id } = rig.cloud.add({ cloud: "hetzner", labels, state: "booting", createdAt });
  await rig.watchdog();
  await rig.wait(10 * SECOND);
  rig.cloud.stop(id);
  await rig.wait(20 * MINUTE);
  expect(rig.ids()).toContain(id);
});

test("having failed to start, before someone started it by hand", async () => {
  const rig = await Rig.running(poolOn("hetzner", 1, { max: 1, delete_lock: true }), { boot: "fails" });
  const [id] = rig.ids();
  rig.cloud.start(id);
  await rig.wait(HOUR);
  await rig.apply(poolOn("hetzner", 1, { max: 1 }));
  await rig.wait(MINUTE);
  expect((await rig.status()).servers).toMatchObject([{ id, state: "ready" }]);
});
