// Adoption while other things move, and at size.
import { describe, expect, test } from "vitest";
import { OWNERSHIP } from "../../src/providers/labels.ts";
import { HOUR, MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, fleetOf, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig, START, WEB } from "../support/rig.ts";

const adopt = async (rig, body, path = `${WEB}/adopt`) =>
  (await rig.during(rig.http("POST", path, body))).body;
const alive = (rig) => rig.cloud.servers().map(({ id }) => id);

describe.each(CLOUDS)("on %s", (cloud) => {
  const add = (rig, age, keys = {}) =>
    rig.cloud.add({ cloud, labels: { role: "web" }, createdAt: START - age * MINUTE, ...keys }).id;

  test("nothing is adopted while creates are unconfirmed, as they could push it out", async () => {
    const rig = await Rig.running(poolOn(cloud, 0, { max: 2 }));
    const id = add(rig, 99, { state: "stopped" });
    rig.network.fail("create", { backMs: 5 * SECOND }, 2);
    await rig.request({ def: "2", expire: "5h" });
    await rig.wait(200);
    expect(await adopt(rig, { ids: [id] })).toMatchObject({
      status: 409,
      detail: expect.stringContaining("is creating"),
    });
    await rig.wait(5 * MINUTE);
    expect(alive(rig)).toContain(id);
  });

  test("a server that another fleet has adopted, and not labelled yet, is not taken", async () => {
    const rig = await Rig.running(poolOn(cloud, 1, { observe_only: true }));
    await rig.http("PUT", "/v1/fleets/blog", fleetOf(poolOn(cloud, 0), { main_name: "blog" }));
    const ids = [add(rig, 9)];
    await adopt(rig, { ids });
    expect((await adopt(rig, { ids }, "/v1/fleets/blog/pools/web/adopt?dry_run=true")).detail).toContain(
      "adopted by the fleet shop",
    );
  });

  test("a request that comes and goes while the pool observes costs no stopped server", async () => {
    const rig = await Rig.running(poolOn(cloud, 2, { observe_only: true }));
    const body = { ids: [add(rig, 40), add(rig, 30), add(rig, 20), add(rig, 10, { state: "stopped" })] };
    await adopt(rig, { ...body, plan: (await adopt(rig, body, `${WEB}/adopt?dry_run=true`)).plan });
    await rig.request({ def: "3", expire: "1m" });
    await rig.wait(10 * MINUTE);
    expect((await rig.apply(poolOn(cloud, 0), { query: "?dry_run=true" })).body.warnings).toEqual([
      expect.stringContaining("may hold data"),
    ]);
    await rig.apply(poolOn(cloud, 2));
    await rig.wait(5 * MINUTE);
    expect(rig.states()).toEqual(["running", "running", "stopped"]);
  });

  test("a plan names what goes once a starting server runs", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    const [{ name }] = (await rig.status()).servers;
    const ids = [add(rig, 99, { state: "booting" })];
    expect((await adopt(rig, { ids })).detail).toContain(`would then be removed (${name})`);
  });

  test("lifting observe_only shows what goes by the servers' present states", async () => {
    const rig = await Rig.running(poolOn(cloud, 2, { observe_only: true }));
    const ids = [add(rig, 30), add(rig, 20), add(rig, 40, { state: "stopped" })];
    await adopt(rig, { ids });
    rig.cloud.start(ids[2]);
    await rig.wait(HOUR);
    expect(rig.network.sent("inspect").length).toBeLessThan(100);
    expect((await rig.apply(poolOn(cloud, 2))).body.pools).toMatchObject([{ remove: { length: 1 } }]);
    await rig.wait(5 * MINUTE);
    expect(alive(rig)).toEqual([ids[0], ids[2]]);
  });

  test("of servers launched together, the one shown is the one removed, also after a restart", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    await rig.http("POST", `${WEB}/pause`);
    const ids = [add(rig, 30), add(rig, 30), add(rig, 30)].sort().reverse();
    const body = { ids };
    const { plan, pools } = await adopt(rig, body, `${WEB}/adopt?dry_run=true`);
    await adopt(rig, { ...body, plan });
    const names = (await rig.status()).servers.map(({ name }) => name);
    await rig.wait(MINUTE);
    rig.host.crash();
    await rig.http("DELETE", `${WEB}/pause`);
    await rig.wait(5 * MINUTE);
    const left = (await rig.status()).servers.map(({ name }) => name);
    expect(names.filter((name) => !left.includes(name)).sort()).toEqual(pools[0].remove.toSorted());
  });

  test("an adoption whose first claim was lost and the rest denied can be cancelled", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    const id = add(rig, 9, { state: "stopped" });
    rig.network.fail("claim", { refuse: "denied" }, Infinity);
    rig.network.fail("claim", { lose: "request" });
    await adopt(rig, { ids: [id] });
    await rig.wait(HOUR);
    expect((await rig.http("DELETE", `${WEB}/adopt`)).status).toBe(200);
  });
});

test("a starting server that the pool needs does not make way for a stopped one that EC2 protects", async () => {
  const rig = await Rig.running(poolOn("ec2", 1, { max: 1 }), { bootMs: 20 * SECOND });
  rig.cloud.protect(rig.ids()[0]);
  rig.cloud.stop(rig.ids()[0]);
  await rig.wait(2 * MINUTE);
  const body = { ids: [rig.cloud.add({ cloud: "ec2", state: "booting" }).id] };
  await adopt(rig, { ...body, plan: (await adopt(rig, body, `${WEB}/adopt?dry_run=true`)).plan });
  await rig.wait(2 * MINUTE);
  expect(rig.states()).toEqual(["stopped", "running"]);
});

async function orphaned(cloud, count, each) {
  const rig = new Rig();
  const pools = Array.from({ length: count }, (_, n) => poolOn(cloud, each, { hostname: `p${n}` }));
  for (const { hostname } of pools)
    for (let n = 0; n < each; n++)
      rig.cloud.add({
        cloud,
        createdAt: START - MINUTE,
        labels: { [OWNERSHIP.owner]: "old", [OWNERSHIP.fleet]: "shop", [OWNERSHIP.pool]: hostname },
      });
  await rig.apply(pools);
  await rig.wait(MINUTE / 4);
  return rig;
}

test("40 Hetzner pools are taken back when the rate limit is low", async () => {
  const rig = await orphaned("hetzner", 40, 1);
  // As when something else in the project has used the limit up.
  const fetch = rig.cloud.fetch.bind(rig.cloud);
  rig.cloud.fetch = async (request) => {
    const answer = await fetch(request);
    const headers = new Headers(answer.headers);
    headers.set("RateLimit-Remaining", "40");
    return new Response(answer.body, { status: answer.status, headers });
  };
  await rig.during(rig.http("POST", `${FLEET}/adopt`));
  await rig.wait(5 * MINUTE);
  expect(rig.network.sent("claim").length).toBe(40);
});

test("a pool takes no more than 5,000 servers", async () => {
  const rig = await Rig.running(poolOn("ec2", 0, { delete_lock: true, observe_only: true }));
  for (let n = 0; n < 5001; n++) rig.cloud.add({ cloud: "ec2", labels: { role: "web" } });
  expect((await rig.during(rig.http("POST", `${WEB}/adopt`, { labels: { role: "web" } }))).status).toBe(409);
});
