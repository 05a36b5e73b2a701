import { Fault } from "../text/fault.ts";
import { quote } from "../text/words.ts";
import { parseDate } from "./edge.ts";
import { DAY } from "./units.ts";

/** Whole days in wall time: from the start of the first, up to the end of the last. */
export interface DayRange {
  start: number;
  end: number;
}

/** Reads `2027-12-24` or `2027-12-24..2027-12-26`. */
export function parseDayRange(written: string): DayRange | Fault {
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

export function rangeAround(ranges: readonly DayRange[], wall: number): DayRange | undefined {
  return ranges.find(({ start, end }) => start <= wall && wall < end);
}
