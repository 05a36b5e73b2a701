import { describe, expect, test } from "vitest";
import { OWNERSHIP } from "../../src/providers/labels.ts";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig, START, WEB } from "../support/rig.ts";

const BY_LABEL = { labels: { role: "web" } };
const adopt = async (rig, body, path = `${WEB}/adopt`) =>
  (await rig.during(rig.http("POST", path, body))).body;
const preview = (rig, body) => adopt(rig, body, `${WEB}/adopt?dry_run=true`);
const agree = async (rig, body) => adopt(rig, { ...body, plan: (await preview(rig, body)).plan });
const kinds = (rig) => [...new Set(rig.network.changes().map(({ kind }) => kind))];

describe.each(CLOUDS)("on %s", (cloud) => {
  /** Servers that someone made by hand, oldest first. */
  const existing = (rig, count, keys = {}) =>
    Array.from(
      { length: count },
      (_, index) =>
        rig.cloud.add({
          cloud,
          labels: { role: "web" },
          createdAt: START - (count - index) * MINUTE,
          ...keys,
        }).id,
    );

  test("after lost state, every pool takes its servers back, and none is created or removed", async () => {
    const pools = [poolOn(cloud, 3, { labels: { team: "shop" } }), poolOn(cloud, 2, { hostname: "jobs" })];
    const rig = await Rig.running(pools, { listLagMs: 20 * SECOND });
    const before = rig.cloud.servers().map(({ id }) => id);
    rig.loseState();
    await rig.apply(pools);
    await rig.wait(MINUTE);
    expect((await rig.status()).state).toBe("stuck");

    const answer = await adopt(rig, {}, `${FLEET}/adopt`);
    expect(answer.pools.map(({ adopt, create, remove }) => [adopt.length, create, remove]).sort()).toEqual([
      [2, 0, []],
      [3, 0, []],
    ]);
    expect((await rig.status()).state).toBe("scaling");
    await rig.wait(MINUTE);
    const { owner, pools: statuses } = (await rig.http("GET", FLEET)).body;
    expect(statuses.map(({ state }) => state)).toEqual(["steady", "steady"]);
    expect([rig.cloud.servers().map(({ id }) => id), kinds(rig)]).toEqual([before, ["claim"]]);
    expect(rig.servers()[0].labels).toMatchObject({ [OWNERSHIP.owner]: owner, team: "shop" });
  });

  test("a removal happens only after it was shown, and takes just the servers shown", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    const ids = existing(rig, 4);
    const [bystander] = existing(rig, 1, { labels: { role: "web2" } });
    const { pools, plan } = await preview(rig, BY_LABEL);
    expect(pools).toMatchObject([{ servers: 2, adopt: { length: 4 }, desired: 2, remove: { length: 4 } }]);
    expect(await adopt(rig, BY_LABEL)).toMatchObject({
      status: 409,
      detail: expect.stringContaining("4 servers would then be removed"),
    });
    await rig.wait(MINUTE);
    expect([(await rig.status()).servers.length, kinds(rig)]).toEqual([2, []]);

    await adopt(rig, { ...BY_LABEL, plan });
    const names = (await rig.status()).servers.map(({ name }) => name);
    await rig.wait(2 * MINUTE);
    const left = (await rig.status()).servers;
    expect(left.map(({ name }) => name)).toEqual(names.filter((name) => !pools[0].remove.includes(name)));
    expect(rig.cloud.servers().map(({ id }) => id)).toEqual([ids[0], ids[1], bystander]);
    expect(rig.servers()[0].labels.role).toBe("web");
  });

  test("a plan is void once other servers match", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    existing(rig, 1);
    const { plan } = await preview(rig, BY_LABEL);
    existing(rig, 1);
    expect(await adopt(rig, { ...BY_LABEL, plan })).toMatchObject({ status: 412 });
  });

  test("an observing pool counts adopted servers at once, and labels them when it may", async () => {
    const rig = await Rig.running(poolOn(cloud, 3, { observe_only: true }));
    const ids = existing(rig, 3);
    expect((await adopt(rig, { ids })).pools).toMatchObject([{ waits: true, create: 0, remove: [] }]);
    await rig.wait(10 * MINUTE);
    expect([await rig.status(), kinds(rig)]).toMatchObject([{ ready: 3, plan: { create: 0 } }, []]);

    // Meanwhile one is deleted, and one gets a label that must not be lost.
    rig.cloud.destroy(ids[0]);
    rig.cloud.relabel(ids[1], { added: "later" });
    await rig.apply(poolOn(cloud, 3));
    await rig.wait(MINUTE);
    expect([rig.ids().slice(0, 2), rig.servers()[0].labels.added]).toEqual([ids.slice(1), "later"]);
    expect(await rig.status()).toMatchObject({ state: "steady", ready: 3 });
  });

  test("a stopped server is adopted as one that may hold data", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    const ids = existing(rig, 1, { state: "stopped" });
    await adopt(rig, { ids });
    await rig.wait(20 * MINUTE);
    expect([rig.states(), kinds(rig)]).toEqual([["running", "stopped"], ["claim"]]);
  });

  test.each([
    ["a lost reply", (rig) => rig.network.fail("claim", { lose: "reply" })],
    ["a lost request", (rig) => rig.network.fail("claim", { lose: "request" })],
    ["a throttle", (rig) => rig.network.fail("claim", { refuse: "throttled" })],
    ["a failed look", (rig) => rig.network.fail("inspect", { refuse: "unavailable" })],
    ["a crash", (rig) => rig.network.fail("claim", { onArrival: () => rig.host.crash() })],
  ])("adoption goes on through %s", async (_, fault) => {
    const rig = await Rig.running(poolOn(cloud, 2, { observe_only: true }));
    const ids = existing(rig, 2);
    await adopt(rig, BY_LABEL);
    fault(rig);
    await rig.apply(poolOn(cloud, 2));
    await rig.wait(2 * MINUTE);
    expect([rig.ids(), kinds(rig), (await rig.status()).state]).toEqual([ids, ["claim"], "steady"]);
  });

  test("while labelling is denied nothing is removed or dropped, until it is cancelled", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    const own = rig.ids();
    existing(rig, 1);
    rig.network.fail("claim", { refuse: "denied" }, Infinity);
    await agree(rig, BY_LABEL);
    await rig.wait(10 * MINUTE);
    expect(await rig.status()).toMatchObject({
      state: "stuck",
      problems: [expect.stringContaining("cannot label")],
    });
    expect(rig.network.sent("claim").length).toBeLessThan(15);
    expect((await rig.apply([], { query: "?dropped=remove" })).body.detail).toContain("is adopting");

    await rig.http("DELETE", `${WEB}/adopt`);
    await rig.wait(2 * MINUTE);
    expect([rig.ids(), rig.cloud.servers().length, (await rig.status()).state]).toEqual([own, 2, "steady"]);
  });

  test("a server that someone else takes first is left to them", async () => {
    const rig = await Rig.running(poolOn(cloud, 1, { observe_only: true }));
    const [id] = existing(rig, 1);
    await adopt(rig, BY_LABEL);
    rig.cloud.relabel(id, { [OWNERSHIP.owner]: "theirs", [OWNERSHIP.fleet]: "blog" });
    await rig.apply(poolOn(cloud, 1));
    await rig.wait(3 * MINUTE);
    expect([kinds(rig), (await rig.status()).state]).toEqual([["create"], "steady"]);
  });

  test("servers of another pool or fleet are skipped by label, and refused by id", async () => {
    const rig = await Rig.running([poolOn(cloud, 0), poolOn(cloud, 1, { hostname: "jobs", ...BY_LABEL })]);
    const [theirs] = existing(rig, 1, { labels: { role: "web", [OWNERSHIP.fleet]: "blog" } });
    expect(await adopt(rig, BY_LABEL)).toMatchObject({
      pools: [],
      skipped: [expect.stringContaining("pool jobs"), expect.stringContaining('fleet "blog"')],
    });
    for (const id of [theirs, ...rig.ids("jobs")])
      expect(await agree(rig, { ids: [id] })).toMatchObject({ status: 409 });
  });

  test("a pool is renamed by releasing its servers and adopting them", async () => {
    const rig = await Rig.running(poolOn(cloud, 2, { hostname: "www" }));
    const ids = rig.ids("www");
    expect((await rig.apply(poolOn(cloud, 2))).status).toBe(409);
    await rig.apply(poolOn(cloud, 2, { observe_only: true }), { query: "?dropped=release" });
    await rig.wait(MINUTE);
    await adopt(rig, { ids });
    await rig.apply(poolOn(cloud, 2));
    await rig.wait(MINUTE);
    expect([rig.ids(), kinds(rig)]).toEqual([ids, ["release", "claim"]]);
  });

  test("servers whose pool the file lacks are reported until they are adopted", async () => {
    const rig = await Rig.running(poolOn(cloud, 1, { hostname: "www" }));
    rig.loseState();
    await rig.apply(poolOn(cloud, 1, { observe_only: true }));
    await rig.wait(MINUTE);
    expect((await rig.http("GET", FLEET)).body.problems).toEqual([
      expect.stringMatching(/1 server .* labelled for "www"/),
    ]);
    await adopt(rig, { labels: { [OWNERSHIP.pool]: "www" } });
    await rig.apply(poolOn(cloud, 1));
    await rig.wait(2 * MINUTE);
    expect([(await rig.http("GET", FLEET)).body.problems, kinds(rig)]).toEqual([[], ["claim"]]);
  });

  test.each([{ role: "*" }, { "role,role": "web" }, { "!x,role": "web" }, { role: "web,role" }])(
    "%j is text, and matches nothing",
    async (labels) => {
      const rig = await Rig.running(poolOn(cloud, 0));
      existing(rig, 1);
      expect((await preview(rig, { labels })).pools ?? []).toEqual([]);
    },
  );
});

test.each([
  [{ labels: {} }, 422, "1 to 10 labels"],
  [{ labels: "" }, 422, "labels"],
  [{ ids: [] }, 422, "1 to 200 ids"],
  [{ ids: "" }, 422, "ids"],
  [{ ids: ["1/actions/poweroff"] }, 422, "a server's id"],
  [{ ids: ["4711"] }, 422, "has no server 4711"],
  [{ ids: ["4711"], ...BY_LABEL }, 422, "not both"],
])("%j is refused", async (body, status, cause) => {
  const rig = await Rig.running(poolOn("hetzner", 0));
  expect(await adopt(rig, body)).toMatchObject({ status, detail: expect.stringContaining(cause) });
});

test("a fleet's admin may take back the fleet's servers, and no others", async () => {
  const rig = await Rig.running(poolOn("hetzner", 0));
  const send = await rig.holderOf({ role: "admin", scope: "shop" });
  expect((await send("POST", `${WEB}/adopt`, BY_LABEL)).status).toBe(403);
  expect((await rig.during(send("POST", `${WEB}/adopt`))).status).toBe(200);
});

test("a locked pool, a cloud that fails, and an Auto Scaling group each say why not", async () => {
  const rig = await Rig.running([poolOn("ec2", 0), poolOn("ec2", 0, { hostname: "jobs", lock: true })]);
  const { id } = rig.cloud.add({ cloud: "ec2", labels: { "aws:autoscaling:groupName": "web" } });
  expect((await adopt(rig, { ids: [id] })).detail).toContain("detach it first");
  expect((await adopt(rig, { ids: [id] }, `${FLEET}/pools/jobs/adopt`)).detail).toContain("lock is set");
  rig.network.fail("inspect", { refuse: "unavailable" });
  expect(await adopt(rig, { ids: [id] })).toMatchObject({ status: 502 });
});
