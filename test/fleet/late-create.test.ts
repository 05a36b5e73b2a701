import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, poolOn } from "../support/fleet-files.ts";
import { Rig } from "../support/rig.ts";

test.each(CLOUDS)(
  "a create that lands after its repeat's server has gone stays within max, on %s",
  async (cloud) => {
    const rig = await Rig.running(poolOn(cloud, 0, { max: 1 }));
    const peak = rig.watchPeak();
    rig.network.fail("create", { outMs: 40 * SECOND });
    await rig.request({ def: "1", expire: "1h" });
    await rig.wait(25 * SECOND);
    rig.cloud.destroy(rig.ids()[0]);
    await rig.wait(10 * MINUTE);
    expect([peak(), rig.states()]).toEqual([1, ["running"]]);
  },
);
