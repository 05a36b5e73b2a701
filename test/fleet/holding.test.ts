// Observing, and pausing a whole fleet.
import { describe, expect, test } from "vitest";
import { MINUTE } from "../../src/time/units.ts";
import { auto, CLOUDS, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig, WEB } from "../support/rig.ts";

const messages = async (rig, kind) => (await rig.events(kind)).map(({ message }) => message);

describe.each(CLOUDS)("on %s", (cloud) => {
  const scale = {
    up: auto(5, { from: "08:10", to: "08:20" }),
    down: auto(1, { from: "08:30", to: "08:40" }),
  };

  test.each([
    ["the pool", { observe_only: true }, {}],
    ["defaults", { observe_only: false }, { defaults: { observe_only: true } }],
  ])("observe_only in %s logs each decision once, and changes nothing", async (_, keys, file) => {
    const rig = await Rig.running(poolOn(cloud, 2));
    const { body } = await rig.apply(poolOn(cloud, 2, { scale, ...keys }), file);
    expect(body.warnings).toEqual([expect.stringContaining("observe_only")]);
    await rig.until("08:31");
    rig.host.crash();
    await rig.wait(2 * MINUTE);
    const status = await rig.status();
    expect(status).toMatchObject({
      state: "observing",
      desired: 1,
      ready: 2,
      plan: { create: 0, remove: [expect.any(String)] },
    });
    expect(await messages(rig, "observed")).toEqual([
      "would change nothing: it has 2 and wants 2",
      "would create 3: it has 2 and wants 5",
      "would change nothing: it has 2 and wants 2",
      `would remove 1 (${status.plan.remove}): it has 2 and wants 1`,
    ]);
    expect((await rig.apply([], { query: "?dropped=release" })).body.detail).toContain(
      "observe_only forbids",
    );
    expect(rig.network.changes()).toEqual([]);

    const lifted = await rig.apply(poolOn(cloud, 2, { scale }));
    expect(lifted.body.pools[0].remove).toEqual(status.plan.remove);
    await rig.wait(MINUTE);
    expect(rig.servers()).toHaveLength(1);
  });

  test("a controller that only observes changes nothing, whatever the file says", async () => {
    const rig = await Rig.running(poolOn(cloud, 2, { observe_only: false }), { observeOnly: true });
    expect((await rig.request({ def: "4" })).body.notes).toEqual([expect.stringContaining("only observes")]);
    await rig.wait(MINUTE);
    expect([rig.cloud.servers(), (await rig.status()).plan.create]).toEqual([[], 4]);
  });

  test("a fleet's pause holds every pool, later ones too, and leaves their own pauses alone", async () => {
    const pools = [poolOn(cloud, 2), poolOn(cloud, 2, { hostname: "jobs" })];
    const rig = await Rig.running(pools);
    await rig.http("POST", `${WEB}/pause`);
    expect((await rig.http("POST", `${FLEET}/pause`, { reason: "incident" })).body.pause).toMatchObject({
      of: "fleet",
      actor: "admin",
    });
    await rig.apply([
      poolOn(cloud, 0),
      poolOn(cloud, 1, { hostname: "jobs" }),
      poolOn(cloud, 1, { hostname: "edge" }),
    ]);
    expect((await rig.http("DELETE", `${FLEET}/pools/jobs/pause`)).body).toMatchObject({
      state: "paused",
      pause: { of: "fleet" },
    });
    rig.host.crash();
    await rig.wait(5 * MINUTE);
    expect(rig.network.changes()).toEqual([]);

    await rig.http("DELETE", `${FLEET}/pause`);
    await rig.wait(MINUTE);
    expect(["web", "jobs", "edge"].map((pool) => rig.servers(pool).length)).toEqual([2, 1, 1]);
  });

  test("a fleet's pause ends by itself", async () => {
    const rig = await Rig.running(poolOn(cloud, 1));
    await rig.http("POST", `${FLEET}/pause`, { to: "08:10" });
    await rig.request({ def: "2" });
    await rig.until("08:09:59");
    expect(rig.servers()).toHaveLength(1);
    await rig.until("08:10:01");
    expect([rig.servers().length, await messages(rig, "resumed")]).toEqual([2, ["the pause has ended"]]);
  });
});

test("a fleet's pause takes no time of day that its pools read differently", async () => {
  const rig = await Rig.running([
    poolOn("hetzner", 0),
    poolOn("hetzner", 0, { hostname: "jobs", time_zone: "Asia/Tokyo" }),
  ]);
  expect((await rig.http("POST", `${FLEET}/pause`, { to: "18:00" })).body.detail).toContain(
    "several time zones",
  );
  expect((await rig.http("POST", `${FLEET}/pause`, { to: "2027-01-04T18:00Z" })).body.pause.until).toBe(
    "2027-01-04T18:00:00.000Z",
  );
});
