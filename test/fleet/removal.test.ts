import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, poolOn } from "../support/fleet-files.ts";
import { Rig } from "../support/rig.ts";

/** Adds one server, and answers with its id. */
async function addOne(rig) {
  await rig.request({ def: `${(await rig.status()).desired + 1}`, expire: "1d" });
  await rig.wait(SECOND);
  return rig.ids().at(-1);
}

async function shrinkTo(rig, count) {
  await rig.request({ def: `${count}`, expire: "1d" });
  await rig.wait(SECOND);
}

describe.each(CLOUDS)("on %s", (cloud) => {
  test("unhealthy and booting servers go before ready ones", async () => {
    const rig = await Rig.running(poolOn(cloud, 4, { max: 4 }));
    const [first, stopped, ...others] = rig.ids();
    rig.cloud.conditions.bootMs = 5 * MINUTE;
    rig.cloud.destroy(first);
    rig.cloud.stop(stopped);
    await rig.wait(2 * MINUTE);
    expect(rig.states()).toEqual(["stopped", "running", "running", "booting"]);
    await shrinkTo(rig, 3);
    expect(rig.states()).toEqual(["running", "running", "booting"]);
    await shrinkTo(rig, 2);
    expect(rig.ids()).toEqual(others);
  });

  test("a once-ready server that stops is kept, reported and substituted", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    rig.cloud.stop(rig.ids()[0]);
    await rig.wait(5 * MINUTE);
    rig.host.crash();
    await rig.wait(30 * MINUTE);
    expect(rig.states()).toEqual(["stopped", "running", "running"]);
    expect(await rig.status()).toMatchObject({
      ready: 2,
      problems: [expect.stringMatching("may hold data")],
    });
  });

  test("a fall that has been served does not take a server that stops later", async () => {
    const rig = await Rig.running(poolOn(cloud, 4));
    await shrinkTo(rig, 2);
    rig.cloud.stop(rig.ids()[0]);
    await rig.wait(5 * MINUTE);
    expect(rig.states()).toEqual(["stopped", "running", "running"]);
  });

  test("a fall whose delete has no known outcome does not take a stopped server too", async () => {
    const rig = await Rig.running(poolOn(cloud, 3), { listLagMs: 20 * SECOND });
    rig.network.fail("remove", { lose: "reply" });
    await rig.request({ def: "2" });
    await rig.wait(500);
    rig.cloud.stop(rig.ids()[0]);
    rig.host.crash();
    await rig.watchdog();
    await rig.wait(5 * MINUTE);
    expect(rig.states()).toEqual(["stopped", "running", "running"]);
  });

  test("replace_unhealthy deletes it, which makes room under max", async () => {
    const rig = await Rig.running(poolOn(cloud, 2, { max: 2, replace_unhealthy: true }), {
      deleteMs: 20 * SECOND,
    });
    const peak = rig.watchPeak();
    rig.cloud.stop(rig.ids()[0]);
    await rig.wait(3 * MINUTE);
    expect([rig.states(), peak()]).toEqual([["running", "running"], 2]);
  });

  test("a stopped server that runs again leaves one too many, which goes", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    const [id] = rig.ids();
    rig.cloud.stop(id);
    await rig.wait(2 * MINUTE);
    rig.cloud.start(id);
    await rig.wait(2 * MINUTE);
    expect(rig.states()).toEqual(["running"]);
  });

  test("a boot that hangs is replaced after running_timeout", async () => {
    const rig = await Rig.running(poolOn(cloud, 1, { running_timeout: 120 }), { boot: "hangs" });
    const hung = rig.ids();
    rig.cloud.conditions.boot = "ok";
    await rig.until("08:01:59");
    expect(rig.ids()).toEqual(hung);
    await rig.until("08:02:10");
    expect(rig.states()).toEqual(["running"]);
  });

  test("a server that is being deleted counts toward max, even before any listing has had it", async () => {
    const rig = new Rig({ listLagMs: 40 * SECOND, deleteMs: MINUTE, bootMs: 20 * SECOND });
    await rig.apply(poolOn(cloud, 1, { max: 1 }));
    await rig.wait(SECOND);
    const peak = rig.watchPeak();
    rig.cloud.destroy(rig.ids()[0]);
    await rig.wait(3 * MINUTE);
    expect([rig.states(), peak()]).toEqual([["running"], 1]);
  });

  test("nothing is removed while the pool cannot be listed", async () => {
    const rig = await Rig.running(poolOn(cloud, 3));
    rig.network.fail("list", { refuse: "server-error" }, Infinity);
    await rig.request({ def: "1" });
    await rig.wait(10 * MINUTE);
    expect(rig.servers()).toHaveLength(3);
    expect((await rig.status()).problems).toEqual([expect.stringMatching("cannot list")]);
  });

  test("a removal rests on a listing begun after the count fell", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    rig.network.fail("list", { backMs: 5 * SECOND });
    await rig.watchdog();
    await rig.wait(SECOND);
    rig.cloud.destroy(rig.ids()[0]);
    await rig.request({ def: "1" });
    await rig.wait(MINUTE);
    expect(rig.network.changes()).toEqual([]);
  });

  test("a delete that is tried again rests on a new listing once the old one is 30 s old", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    rig.network.fail("remove", { refuse: "server-error" }, 9);
    await rig.request({ def: "0" });
    await rig.wait(15 * MINUTE);
    const listings = rig.network.sent("list");
    const ages = rig.network
      .sent("remove")
      .map(({ at }) => at - listings.findLast((list) => list.at <= at).at);
    expect(ages).toHaveLength(10);
    expect(Math.max(...ages)).toBeLessThanOrEqual(30 * SECOND);
  });
});

test("on Hetzner the server nearest the end of its paid hour goes first", async () => {
  const rig = await Rig.running(poolOn("hetzner", 1));
  const [oldest] = rig.ids();
  await rig.until("08:15");
  await addOne(rig);
  await rig.until("08:40");
  const newest = await addOne(rig);
  await rig.until("09:10");
  await shrinkTo(rig, 2);
  expect(rig.ids()).toEqual([oldest, newest]);
  await shrinkTo(rig, 1);
  expect(rig.ids()).toEqual([oldest]);
});

test("on EC2 a server still within its paid first minute goes last", async () => {
  const rig = await Rig.running(poolOn("ec2", 1));
  await rig.until("08:05");
  const young = await addOne(rig);
  await rig.wait(10 * SECOND);
  await shrinkTo(rig, 1);
  expect(rig.ids()).toEqual([young]);
});

test("a delete that may yet land is repeated, though another server has become the cheaper one to lose", async () => {
  const rig = await Rig.running(poolOn("hetzner", 1));
  await rig.until("08:15");
  const newer = await addOne(rig);
  await rig.until("08:59:50");
  rig.network.fail("remove", { outMs: 24 * SECOND });
  await shrinkTo(rig, 1);
  await rig.wait(2 * MINUTE);
  expect(rig.ids()).toEqual([newer]);
});

test("a listing whose pages shifted removes nothing and is no problem; the next one does the work", async () => {
  const rig = await Rig.running(poolOn("hetzner", 52, { max: 60 }));
  rig.network.fail("list", { onArrival: () => rig.cloud.destroy(rig.ids()[0]) });
  rig.network.fail("list", {});
  await shrinkTo(rig, 10);
  expect(rig.network.changes()).toEqual([]);
  await rig.wait(10 * SECOND);
  expect(rig.servers()).toHaveLength(10);
  expect(await rig.events("problem")).toEqual([]);
});
