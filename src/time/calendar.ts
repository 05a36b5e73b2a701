import { Fault } from "../text/fault.ts";
import { tooLong } from "../text/too-long.ts";
import { quote } from "../text/words.ts";
import { parseDate } from "./edge.ts";
import { spendSteps } from "./effort.ts";
import { DAY } from "./units.ts";

/** Whole days in wall time: from the start of the first, up to the end of the last. */
export interface DayRange {
  start: number;
  end: number;
}

/** Reads `2027-12-24` or `2027-12-24..2027-12-26`. */
export function parseDayRange(written: string): DayRange | Fault {
  const overlong = tooLong(written);
  if (overlong) return overlong;
  const starts: number[] = [];
  for (const part of written.split("..")) {
    const date = parseDate(part);
    if (date instanceof Fault) return date;
    if (date.timeMs !== undefined)
      return new Fault(`${quote(written)} has a time; a calendar holds whole days`);
    starts.push(date.dayStart);
  }
  const [first = 0, last = first] = starts;
  if (starts.length > 2) return new Fault(`${quote(written)} has more than two ends`);
  if (last < first) return new Fault(`${quote(written)} ends before it starts`);
  return { start: first, end: last + DAY };
}

/** Sorted, with those that overlap joined: the form that `rangeAround` searches. */
export function inDateOrder(ranges: readonly DayRange[]): DayRange[] {
  const ordered: DayRange[] = [];
  for (const { start, end } of [...ranges].sort((a, b) => a.start - b.start)) {
    const last = ordered.at(-1);
    if (last && start < last.end) last.end = Math.max(last.end, end);
    else ordered.push({ start, end });
  }
  return ordered;
}

export function rangeAround(calendars: readonly DayRange[][], wall: number): DayRange | undefined {
  spendSteps(calendars.length);
  for (const ranges of calendars) {
    let [low, high] = [0, ranges.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const range = ranges[middle] as DayRange;
      if (wall < range.start) high = middle;
      else if (wall >= range.end) low = middle + 1;
      else return range;
    }
  }
  return undefined;
}
