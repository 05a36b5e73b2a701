import { expect, test } from "vitest";
import { MINUTE } from "../../src/time/units.ts";
import { auto, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig } from "../support/rig.ts";

const rollBack = (rig, to, query = "", headers = {}) =>
  rig.http("POST", `${FLEET}/revisions/${to}/rollback${query}`, undefined, headers);

test("a rollback is a new revision with the old file, and says first what it would remove", async () => {
  const rig = await Rig.running(poolOn("hetzner", 1, { scale: { up: auto("+1") } }));
  await rig.apply(poolOn("hetzner", 5));
  await rig.wait(MINUTE);
  const plan = await rollBack(rig, 1, "?dry_run=true");
  expect(plan.body).toMatchObject({ revision: 2, pools: [{ desired: 2, remove: { length: 3 } }] });
  expect((await rollBack(rig, 1, "", { "If-Match": '"1"' })).status).toBe(412);

  const done = await rollBack(rig, 1, "", { "If-Match": plan.headers.get("ETag") });
  await rig.wait(MINUTE);
  expect([done.body.revision, rig.servers().length]).toEqual([3, 2]);
  const fileOf = async (number) => (await rig.http("GET", `${FLEET}/revisions/${number}`)).body.file;
  expect(await fileOf(3)).toEqual(await fileOf(1));
  expect((await rig.events("applied")).at(-1).message).toBe(
    "revision 3 of shop was applied; it rolls back to revision 1; changed web (scale.default, scale.up)",
  );
});

test("a rollback drops no pool with servers unasked", async () => {
  const rig = await Rig.running(poolOn("hetzner", 1));
  await rig.apply([poolOn("hetzner", 1), poolOn("hetzner", 1, { hostname: "jobs" })]);
  await rig.wait(MINUTE);
  expect((await rollBack(rig, 1)).status).toBe(409);
  expect((await rollBack(rig, 1, "?dropped=remove")).status).toBe(200);
  await rig.wait(MINUTE);
  expect(rig.servers("jobs")).toEqual([]);
});

test.each(["2", "23", "0", "x", "-1", "3.0"])(
  "revision %s of those from 3 to 22 is not found",
  async (id) => {
    const rig = new Rig();
    for (let max = 1; max <= 22; max++) await rig.apply(poolOn("hetzner", 0, { max }));
    expect((await rig.http("GET", `${FLEET}/revisions`)).body.revisions).toHaveLength(20);
    expect((await rollBack(rig, id)).body).toMatchObject({
      status: 404,
      detail: expect.stringContaining("revisions 3 to 22"),
    });
  },
);
