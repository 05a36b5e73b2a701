import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { poolOn } from "../support/fleet-files.ts";
import { Rig } from "../support/rig.ts";

test("a late answer that a server is starting does not undo a listing that showed it running", async () => {
  const conditions = { bootMs: 15 * SECOND, listLagMs: 12 * SECOND };
  const rig = await Rig.running(poolOn("hetzner", 0, { running_wait: 10 }), conditions);
  const peak = rig.watchPeak();
  rig.network.fail("inspect", { backMs: 15 * SECOND }, Infinity);
  await rig.request({ def: "1", expire: "1h" });
  await rig.wait(3 * MINUTE);
  expect(await rig.events("unhealthy")).toEqual([]);
  expect(peak()).toBe(1);
});
