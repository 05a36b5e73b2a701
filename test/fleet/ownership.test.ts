import { describe, expect, test } from "vitest";
import { OWNERSHIP } from "../../src/providers/labels.ts";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, fleetOf, PROVIDERS, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig } from "../support/rig.ts";

const otherThan = (cloud) => CLOUDS.find((other) => other !== cloud);

describe.each(CLOUDS)("on %s", (cloud) => {
  test("servers of another owner stop the pool until they have our owner id", async () => {
    const rig = new Rig();
    const labels = { [OWNERSHIP.fleet]: "shop", [OWNERSHIP.pool]: "web", [OWNERSHIP.owner]: "lost" };
    const { id } = rig.cloud.add({ cloud, labels });
    await rig.apply([poolOn(cloud, 2), poolOn(cloud, 1, { hostname: "jobs" })]);
    await rig.wait(3 * MINUTE);
    const { owner } = (await rig.http("GET", FLEET)).body;
    expect(await rig.status()).toMatchObject({
      state: "stuck",
      problems: [expect.stringContaining("tidescale adopt shop/")],
    });
    expect([rig.ids(), rig.states("jobs")]).toEqual([[id], ["running"]]);

    rig.cloud.relabel(id, { ...labels, [OWNERSHIP.owner]: owner });
    await rig.wait(2 * MINUTE);
    expect(await rig.status()).toMatchObject({ state: "steady", servers: [{ id }, {}] });
  });

  test("a server whose labels are taken off is no longer ours", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    const [id] = rig.ids();
    rig.cloud.relabel(id, {});
    await rig.request({ def: "0" });
    await rig.wait(2 * MINUTE);
    expect(rig.cloud.servers()).toMatchObject([{ id }]);
    expect((await rig.status()).servers).toEqual([]);
  });

  test("two fleets with a pool of the same name leave each other alone", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    await rig.http("PUT", "/v1/fleets/blog", fleetOf(poolOn(cloud, 1), { main_name: "blog" }));
    await rig.request({ def: "0" });
    await rig.wait(2 * MINUTE);
    expect(rig.servers().map(({ labels }) => labels[OWNERSHIP.fleet])).toEqual(["blog"]);
  });

  test("dropping a pool with servers needs a word on what becomes of them", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    const { status, body } = await rig.apply([]);
    expect([status, body.detail]).toEqual([409, expect.stringMatching("dropped=remove or dropped=release")]);
    expect((await rig.status()).desired).toBe(2);
  });

  test("dropped=remove deletes them, across a restart, and then forgets the pool", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    const names = (await rig.status()).servers.map(({ name }) => name);
    const [change] = (await rig.apply([], { query: "?dropped=remove" })).body.pools;
    expect([change.change, change.remove.sort()]).toEqual(["dropped", names.sort()]);
    rig.host.crash();
    await rig.wait(MINUTE);
    expect(rig.cloud.servers()).toEqual([]);
    expect((await rig.http("GET", FLEET)).body.pools).toEqual([]);
  });

  test("dropped=remove also finds a server whose create has no known outcome", async () => {
    const rig = await Rig.running(poolOn(cloud, 0), { listLagMs: 40 * SECOND });
    rig.network.fail("create", { backMs: Infinity });
    await rig.request({ def: "1" });
    await rig.wait(SECOND);
    expect((await rig.apply([])).status).toBe(409);
    await rig.apply([], { query: "?dropped=remove" });
    await rig.wait(7 * MINUTE);
    expect(rig.cloud.servers()).toEqual([]);
  });

  test("dropped=release leaves them running with the user's labels only, protected or not", async () => {
    const rig = await Rig.running(poolOn(cloud, 2, { labels: { use: "web" }, delete_lock: true }));
    rig.cloud.protect(rig.ids()[0]);
    await rig.apply([], { query: "?dropped=release" });
    await rig.wait(MINUTE);
    const left = rig.cloud.servers().map(({ state, labels: { Name, ...labels } }) => ({ state, labels }));
    expect(left).toEqual(Array(2).fill({ state: "running", labels: { use: "web" } }));
    expect((await rig.http("GET", FLEET)).body.pools).toEqual([]);
  });

  test("a server whose release has no known outcome is not deleted when the pool comes back", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    rig.network.fail("release", { lose: "reply" });
    await rig.apply([], { query: "?dropped=release" });
    await rig.wait(500);
    await rig.apply(poolOn(cloud, 0));
    await rig.wait(2 * MINUTE);
    expect(rig.cloud.servers()).toMatchObject([{ state: "running" }]);
  });

  test("a pool moves to another provider only once it is empty", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    const moved = poolOn(otherThan(cloud), 1);
    const { status, body } = await rig.apply(moved, { query: "?dropped=remove" });
    expect([status, body.detail]).toEqual([409, expect.stringMatching("would strand")]);
    await rig.apply(poolOn(cloud, 0));
    await rig.wait(10 * SECOND);
    await rig.apply(moved);
    await rig.wait(10 * SECOND);
    expect(rig.cloud.servers()).toMatchObject([{ cloud: otherThan(cloud), state: "running" }]);
  });

  test("a pool with servers cannot move to another endpoint, but its provider can be renamed", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    const elsewhere = { [cloud]: { ...PROVIDERS[cloud], endpoint: "http://127.0.0.1:10/v1" } };
    expect((await rig.apply(poolOn(cloud, 1), { providers: elsewhere })).status).toBe(409);
    await rig.apply(poolOn(cloud, 1, { provider: "main" }), { providers: { main: PROVIDERS[cloud] } });
    await rig.wait(2 * MINUTE);
    expect(await rig.status()).toMatchObject({ provider: "main", ready: 1 });
    expect(rig.network.changes()).toEqual([]);
  });
});

test.each([{ region: "eu-west-1" }, { access_key_secret: "OTHER_KEY_ID" }])(
  "a pool with servers cannot move to %j",
  async (change) => {
    const rig = await Rig.running(poolOn("ec2", 1));
    const { body } = await rig.apply(poolOn("ec2", 1), {
      providers: { ec2: { ...PROVIDERS.ec2, ...change } },
    });
    await rig.wait(2 * MINUTE);
    expect([body, rig.network.changes()]).toMatchObject([
      { status: 409, detail: expect.stringContaining("would strand") },
      [],
    ]);
  },
);
