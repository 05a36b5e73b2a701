import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { auto, CLOUDS, poolOn } from "../support/fleet-files.ts";
import { Rig } from "../support/rig.ts";

const GUARDS = [
  ...["lock", "delete_lock", "not_use"].flatMap((key) => [
    [`${key} in the pool`, { pool: { [key]: true } }],
    // The pool's own `false` must not lift it.
    [`${key} in defaults`, { pool: { [key]: false }, defaults: { [key]: true } }],
  ]),
  ["the cloud's delete protection", { isProtected: true }],
];

/** Each way to lose the one server that a pool has by 08:00:30. `edit` applies a change to the pool. */
const REMOVALS = {
  "a window": { keys: { scale: { down: auto(0, { from: "08:02", to: "09:00" }) } } },
  "a request": { before: (rig) => rig.request({ def: "0", from: "08:02" }) },
  "a lowered max": { after: (_, edit) => edit({ scale: { default: auto(1), max: { def: 0 } } }) },
  "a failed boot": { keys: { running_timeout: 60, running_wait: 30 }, boot: "hangs" },
  replace_unhealthy: { keys: { replace_unhealthy: true }, after: (rig) => rig.cloud.stop(rig.ids()[0]) },
  "dropping the pool": { after: (rig, _, defaults) => rig.apply([], { defaults, query: "?dropped=remove" }) },
};

describe.each(CLOUDS)("on %s", (cloud) => {
  describe.each(Object.entries(REMOVALS))("%s", (_, { keys, boot, before, after }) => {
    async function survives({ pool: locks, defaults, isProtected }) {
      const pool = poolOn(cloud, 1, keys);
      const rig = await Rig.running(pool, { boot });
      const [id] = rig.ids();
      const edit = (change) => rig.apply({ ...pool, ...locks, ...change }, { defaults });
      await before?.(rig);
      rig.cloud.protect(id, isProtected === true);
      await edit({});
      await after?.(rig, edit, defaults);
      await rig.until("08:03");
      return rig.ids().includes(id);
    }

    test("removes a server that nothing guards", async () => {
      expect(await survives({})).toBe(false);
    });

    test.each(GUARDS)("removes nothing under %s", async (_, guard) => {
      expect(await survives(guard)).toBe(true);
    });
  });

  test.each([
    ["lock", "locked", 409, 1],
    ["not_use", "left-alone", 409, 1],
    ["delete_lock", "steady", 202, 4],
  ])("under %s a pool is %s, a request gets %i, and growth ends at %i", async (key, state, status, count) => {
    const pool = poolOn(cloud, 2, { scale: { up: auto(3, { from: "08:02", to: "09:00" }) } });
    const rig = await Rig.running(pool);
    await rig.apply(pool, { defaults: { [key]: true } });
    rig.cloud.destroy(rig.ids()[0]);
    expect((await rig.request({ def: "+1" })).status).toBe(status);
    await rig.until("08:04");
    expect(rig.servers()).toHaveLength(count);
    expect((await rig.status()).state).toBe(state);
  });

  test("a pool that a lock keeps above max says so, and shrinks once it is lifted", async () => {
    const rig = await Rig.running(poolOn(cloud, 4));
    await rig.apply(poolOn(cloud, 4, { max: 2, delete_lock: true }));
    await rig.wait(MINUTE);
    expect((await rig.status()).problems).toEqual([
      "2 servers too many, above max 2, but delete_lock forbids removing any",
    ]);
    await rig.apply(poolOn(cloud, 4, { max: 2 }));
    await rig.wait(SECOND);
    expect(rig.servers()).toHaveLength(2);
  });

  test("a lock that comes into defaults stops a drop that is under way", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    await rig.apply([], { query: "?dropped=remove" });
    expect((await rig.apply([], { defaults: { delete_lock: true } })).status).toBe(200);
    rig.host.crash();
    await rig.wait(3 * MINUTE);
    expect(rig.servers()).toHaveLength(2);
  });

  test("others go in place of a protected server, which goes once the protection is lifted", async () => {
    const rig = await Rig.running(poolOn(cloud, 8));
    const kept = [rig.ids()[1], rig.ids()[6]];
    for (const id of kept) rig.cloud.protect(id);
    await rig.request({ def: "2" });
    await rig.wait(MINUTE);
    expect(rig.ids()).toEqual(kept);

    await rig.request({ def: "0" });
    await rig.wait(MINUTE);
    expect(await rig.status()).toMatchObject({
      state: "stuck",
      problems: [expect.stringMatching("delete protection")],
    });
    for (const id of kept) rig.cloud.protect(id, false);
    await rig.wait(17 * MINUTE);
    expect(rig.servers()).toEqual([]);
  });
});
