import { expect, test } from "vitest";
import { parseEdge, recurrenceOf } from "../../src/time/edge.ts";
import { RecurringWindow } from "../../src/time/window.ts";
import { parseZone } from "../../src/time/zone.ts";

const windowOf = (from, to, zone) =>
  new RecurringWindow({
    from: recurrenceOf(parseEdge(from), "start"),
    to: recurrenceOf(parseEdge(to), "end"),
    zone: parseZone(zone),
    except: [],
    expiresAt: Infinity,
  });

test("the next occurrence is found beyond a skipped day of short ones", () => {
  const window = windowOf("*/2 * * * *", "1-59/2 * * * *", "Pacific/Apia");
  expect(window.next(Date.parse("2011-12-30T09:59Z"))).toEqual({
    start: Date.parse("2011-12-30T10:00Z"),
    end: Date.parse("2011-12-30T10:01Z"),
  });
});

test("a window that falls in the gap every year never opens", () => {
  const window = windowOf("10 2 * 3 0L", "02:40", "Europe/Berlin");
  expect(window.next(Date.parse("2027-01-01T00:00Z"))).toBeUndefined();
});
