import { expect, test } from "vitest";
import { chart, sparkline } from "../../src/cli/terminal/chart.ts";
import { HOUR, MINUTE } from "../../src/time/units.ts";
import { parseZone } from "../../src/time/zone.ts";

const from = Date.parse("2027-01-04T00:00+01:00");
const day = { from, to: from + 24 * HOUR, zone: parseZone("Europe/Berlin") };
const steps = (...pairs) => pairs.map(([offset, desired]) => ({ at: from + offset, desired }));

test("a day is drawn over an axis in the pool's zone", () => {
  expect(chart(steps([0, 1], [8 * HOUR, 3], [18 * HOUR, 0]), day, 27)).toEqual([
    "3 ┤        ██████████",
    "2 ┤        ██████████",
    "1 ┤██████████████████",
    "0 └┬───────────┬───────────",
    "   Mon 04      12:00",
  ]);
});

test("a peak shorter than a column still shows", () => {
  expect(sparkline(steps([0, 1], [7 * HOUR, 8], [7 * HOUR + MINUTE, 1]), day, 4)).toBe("▁█▁▁");
});
