import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/time/units.ts";
import { chatRig } from "../chat/chat-rig.ts";
import { CLOUDS, poolOn } from "../support/fleet-files.ts";

const runners = (keys = {}, cloud = "hetzner") =>
  poolOn(cloud, 0, { github: { labels: ["Linux", "x64"] }, ...keys });

async function withJobs(pools = runners()) {
  const parts = await chatRig(pools);
  const job = (...news) => parts.rig.deliver(parts.senders.job(...news));
  const desired = async (pool?) => (await parts.rig.status(pool)).desired;
  return { ...parts, job, desired };
}

test("in any order and with any repeats, each job that has not completed counts once", async () => {
  const { job, desired } = await withJobs();
  const news = fc.tuple(fc.constantFrom("queued", "in_progress", "completed"), fc.nat(3));
  let first = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(news, { maxLength: 12 }), async (deliveries) => {
      first += 4;
      for (const [action, id] of deliveries)
        await job(action, first + id, { runner: action === "queued" ? null : "r" });
      const idsOf = (pattern) =>
        new Set(deliveries.filter(([action]) => pattern.test(action)).map(([, id]) => id));
      const open = idsOf(/queued|in_progress/).difference(idsOf(/completed/));
      expect(await desired()).toBe(open.size);
      for (const id of open) await job("completed", first + id);
    }),
    { seed: 4, numRuns: 60 },
  );
});

test("a queue longer than max, and than the limit on requests, keeps the pool full until it is short", async () => {
  const { rig, job, desired } = await withJobs();
  for (let id = 1; id <= 150; id++) await job("queued", id);
  expect((await rig.status()).requests).toMatchObject([
    { def: "+150", reason: "150 GitHub jobs", actor: "github" },
  ]);
  for (let id = 1; id <= 140; id++) await job("completed", id);
  expect(await desired()).toBe(10);
  await job("completed", 141);
  expect(await desired()).toBe(9);
});

test.each(CLOUDS)("on %s the server that goes is one whose job is done", async (cloud) => {
  for (const done of [0, 1, 2]) {
    const { rig, job } = await withJobs(runners({}, cloud));
    for (const id of [0, 1, 2]) await job("queued", id);
    await rig.wait(MINUTE);
    const { servers } = await rig.status();
    for (const [id, server] of servers.entries())
      await job("in_progress", id, { runner: cloud === "ec2" ? server.id : server.name.toUpperCase() });
    await job("completed", done);
    await rig.wait(MINUTE);
    expect(rig.ids().sort()).toEqual(servers.flatMap(({ id }, index) => (index === done ? [] : id)).sort());
  }
});

test("while a job runs on a runner that names no server, none goes, and status says why", async () => {
  const { rig, job } = await withJobs();
  for (const id of [1, 2]) await job("queued", id);
  await rig.wait(MINUTE);
  await job("in_progress", 1, { runner: "builder" });
  await job("completed", 2);
  await rig.wait(10 * MINUTE);
  expect(await rig.status()).toMatchObject({ desired: 1, ready: 2, state: "steady" });
  expect((await rig.status()).reasons.join()).toMatch("its runner is not named after a server");
  await job("completed", 1);
  await rig.wait(MINUTE);
  expect(rig.servers()).toEqual([]);
});

describe("a server that runs a job stays", () => {
  /** Two servers, whose jobs 0 and 1 are queued. */
  async function twoQueued() {
    const parts = await withJobs();
    for (const id of [0, 1]) await parts.job("queued", id);
    await parts.rig.wait(MINUTE);
    return { ...parts, servers: (await parts.rig.status()).servers };
  }

  test("when it is in another pool than the one that counted the job", async () => {
    const { rig, job } = await withJobs([
      runners(),
      runners({ hostname: "big", github: { labels: "linux, x64, big" } }),
    ]);
    await job("queued", 1, { labels: ["big"] });
    await rig.wait(MINUTE);
    const [{ id, name }] = (await rig.status("big")).servers;
    await job("queued", 2);
    await job("in_progress", 2, { runner: name });
    await job("completed", 1, { labels: ["big"] });
    await rig.wait(MINUTE);
    expect([rig.ids("big"), rig.ids()]).toEqual([[id], []]);
  });

  test("when the idle one is protected", async () => {
    const { rig, job, servers } = await twoQueued();
    await job("in_progress", 0, { runner: servers[0].name });
    rig.cloud.protect(servers[1].id);
    await job("completed", 1);
    await rig.wait(MINUTE);
    expect(rig.ids()).toHaveLength(2);
  });

  test("when it took the job after a delete for it was lost, and no other goes in its place", async () => {
    const { rig, job, servers } = await twoQueued();
    await job("in_progress", 0, { runner: servers[0].name });
    rig.network.fail("remove", { lose: "request" });
    await job("completed", 1);
    await rig.wait(500);
    expect(rig.network.sent("remove")).toMatchObject([{ input: [servers[1].id] }]);
    await job("in_progress", 2, { runner: servers[1].name });
    await job("completed", 0);
    await rig.wait(5 * MINUTE);
    expect(rig.ids()).toHaveLength(2);
    await job("completed", 2);
    await rig.wait(MINUTE);
    expect(rig.ids()).toEqual([]);
  });

  test("when a person cancels the jobs' request, until the job is done", async () => {
    const { rig, job, say, servers, desired } = await twoQueued();
    await job("in_progress", 0, { runner: servers[0].name });
    expect((await say("cancel web all")).words).toMatch("up to 1 stay, as they are running jobs");
    expect((await job("queued", 1)).body.outcomes).toEqual(["job 1: it was cancelled here"]);
    await rig.wait(HOUR);
    expect([rig.ids(), await desired()]).toEqual([[servers[0].id], 0]);
    for (const id of [0, 1]) await job("completed", id);
    await rig.wait(7 * HOUR);
    await job("queued", 1);
    expect([rig.ids(), rig.host.database.prepare("SELECT * FROM requests").all()]).toEqual([[], []]);
  });

  test("when it took the job under a lock", async () => {
    const { rig, job } = await withJobs();
    await rig.request({ def: "1", expire: "10m" });
    await rig.wait(MINUTE);
    await rig.apply(runners({ lock: true }));
    await job("in_progress", 1, { runner: (await rig.status()).servers[0].name });
    await rig.apply(runners());
    await rig.wait(HOUR);
    expect(rig.ids()).toHaveLength(1);
    await job("completed", 1);
    await rig.wait(MINUTE);
    expect(rig.ids()).toEqual([]);
  });

  test("when it takes a job that was cancelled, and a later job gets a server of its own", async () => {
    const { rig, job, say, servers, desired } = await twoQueued();
    await say("pause web for 1m");
    await say("cancel web");
    await job("in_progress", 0, { runner: servers[0].name });
    await rig.wait(5 * MINUTE);
    expect([rig.ids(), await desired()]).toEqual([[servers[0].id], 0]);
    await job("queued", 2);
    await rig.wait(MINUTE);
    expect([rig.ids().length, (await rig.status()).requests]).toMatchObject([2, [{ def: "+2" }]]);
  });

  test("while it still counts as booting, also beside a runner that names no server", async () => {
    const { rig, job, say } = await withJobs();
    rig.cloud.conditions.bootMs = MINUTE;
    await job("queued", 1);
    await rig.wait(1000);
    const [{ id, name }] = (await rig.status()).servers;
    await job("in_progress", 1, { runner: name });
    await job("in_progress", 2, { runner: "builder" });
    await say("cancel web");
    await rig.wait(20_000);
    expect(rig.ids()).toContain(id);
  });

  test("but not above max", async () => {
    const { rig, job, servers } = await twoQueued();
    for (const id of [0, 1]) await job("in_progress", id, { runner: servers[id].name });
    await rig.apply(runners({ max: 1 }));
    await rig.wait(MINUTE);
    expect(rig.ids()).toHaveLength(1);
  });
});

test("a job that waits for approval counts only once it is queued again", async () => {
  const { job, desired } = await withJobs();
  const counts = [];
  for (const action of ["queued", "waiting", "queued", "waiting"]) {
    await job(action, 1);
    counts.push(await desired());
  }
  expect(counts).toEqual([1, 0, 1, 1]);
});

test("a job goes to the pool that has all its labels and the fewest others", async () => {
  const pools = [runners({ hostname: "gpu", github: { labels: "linux, x64, gpu" } }), runners()];
  const { job, desired } = await withJobs(pools);
  await job("queued", 1, { labels: ["self-hosted", "LINUX"], asForm: true });
  await job("queued", 2, { labels: ["gpu"] });
  await job("queued", 3, { labels: ["gpu", "linux"] });
  for (const labels of [["ubuntu-latest"], ["linux", "arm64"], []])
    expect((await job("queued", 4, { labels })).body.outcomes).toEqual([
      expect.stringContaining("no pool has"),
    ]);
  expect([await desired(), await desired("gpu")]).toEqual([1, 2]);
});

test("a job whose end is never heard of stops counting, six hours after it was queued or started", async () => {
  const { rig, job } = await withJobs();
  for (const id of [1, 2]) await job("queued", id);
  await rig.wait(2 * HOUR);
  await job("queued", 1);
  await job("in_progress", 2, { runner: (await rig.status()).servers[0].name });
  await rig.wait(4 * HOUR + MINUTE);
  expect(rig.servers()).toHaveLength(1);
  await rig.wait(2 * HOUR);
  expect(rig.servers()).toEqual([]);
});

test("news of a job that has lapsed counts anew, also before a pass has noticed", async () => {
  const { rig, job, desired } = await withJobs(runners({ github: { labels: "linux", expire: "1m" } }));
  await job("queued", 1);
  rig.host.loseAlarm();
  await rig.wait(2 * MINUTE);
  await job("queued", 1);
  expect(await desired()).toBe(1);
});

test("forged, stale and replayed news changes nothing", async () => {
  const { rig, senders, job, desired } = await withJobs();
  const queued = senders.job("queued", 1);
  expect((await job("queued", 1, { secret: "guess" })).status).toBe(401);
  expect((await rig.deliver({ ...queued, body: queued.body.replace("2202229078", "1") })).status).toBe(401);
  await job("queued", 2, { at: rig.clock.now() - 36 * DAY });
  await rig.deliver(queued);
  await job("completed", 1);
  rig.host.crash();
  await rig.deliver(queued);
  expect(await desired()).toBe(0);
});

test("a ping shows whether the webhook is set up right, and a job that a lock refuses leaves an event", async () => {
  const { rig, senders, job } = await withJobs(runners({ lock: true }));
  const ping = async (fleet, events = ["workflow_job"]) =>
    (await rig.deliver(senders.signedByGitHub("ping", { zen: "", hook: { events } }, fleet))).status;
  expect([await ping("shop"), await ping("shpo"), (await job("queued", 1)).status]).toEqual([200, 404, 409]);
  expect(await ping("shop", ["push"])).toBe(422);
  await rig.apply(runners({ github: undefined }));
  expect(await ping("shop")).toBe(422);
  expect(await rig.events("ignored")).toMatchObject([
    { message: "job 1: web takes no requests: lock is set" },
  ]);
});

test("a job still ends after its pool's labels have changed", async () => {
  const { rig, job, desired } = await withJobs();
  await job("queued", 1);
  await rig.apply(runners({ github: undefined }));
  await job("completed", 1);
  expect(await desired()).toBe(0);
});
