import { Fault } from "../text/fault.ts";
import { tooLong } from "../text/too-long.ts";
import { quote, tidy } from "../text/words.ts";
import { cron, EVERY_DAY, type Recurrence, type Weekdays, Weekly } from "./recurrence.ts";
import { DAY, DAY_NAMES, HOUR, iso, MINUTE, SECOND } from "./units.ts";
import type { Zone } from "./zone.ts";

/** One end of a window, as `from` or `to` spells it. */
export type Edge = RecurringEdge | DatedEdge;

export type RecurringEdge =
  | { kind: "weekly"; text: string; days: Weekdays; timeMs?: number }
  | { kind: "cron"; text: string; recurrence: Recurrence };

export interface DatedEdge {
  kind: "date";
  text: string;
  dayStart: number;
  timeMs?: number;
  /** Set where the text carries its own UTC offset. */
  offsetMs?: number;
}

/** An edge without a time stands for the start of its day in `from`, and for the end of it in `to`. */
export type Side = "start" | "end";

const DATE = /^(\d{4})-(\d\d?)-(\d\d?)(?:[t ](.+?)(?: ?(z|utc|[+-]\d\d(?::?\d\d)?))?)?$/;
const TIME = /^(\d\d?)(?::(\d\d)(?::(\d\d(?:\.\d{1,9})?))?)? ?(?:([ap])\.?m\.?)?$/;
const DAYS_AND_TIME = /^([a-z][a-z,. -]*)?(\d.*)?$/;
const CRON = /^[\d*,/-]+ [\d*,/-]+( [\w*,/?#-]+){2,5}$/;
const DAY_GROUPS = new Map([
  ["daily", EVERY_DAY],
  ["weekday", 0b011_1110],
  ["weekdays", 0b011_1110],
  ["weekend", 0b100_0001],
  ["weekends", 0b100_0001],
]);

export function isCron(written: string): boolean {
  return !tooLong(written.trim()) && CRON.test(tidy(written).toLowerCase());
}

export function parseEdge(written: string): Edge | Fault {
  const overlong = tooLong(written);
  if (overlong) return overlong;
  const text = tidy(written);
  const lower = text.toLowerCase();
  if (DATE.test(lower)) return parseDate(text);
  if (CRON.test(lower)) return parseCron(text);
  if (/\d ?\.\. ?\d/.test(lower))
    return new Fault(`${quote(text)} is a range; put the start in from and the end in to`);
  if (/^\d+[./-]\d+[./-]\d+/.test(lower)) {
    return new Fault(`${quote(text)} is ambiguous; write dates as year-month-day, such as 2027-04-03`);
  }
  const [whole, dayList, time] = DAYS_AND_TIME.exec(lower.replace(/\bnoon$/, "12:00")) ?? [];
  if (/midnight$/.test(lower))
    return new Fault(`${quote(text)} is ambiguous; write 00:00 for the start of a day, or 24:00 for its end`);
  if (!whole) return new Fault(`${quote(text)} is not a time, a list of days, a cron or a date`);
  const days = dayList ? parseDays(dayList) : EVERY_DAY;
  if (days instanceof Fault) return days;
  const timeMs = time === undefined ? undefined : parseTime(time);
  return timeMs instanceof Fault ? timeMs : { kind: "weekly", text, days, timeMs };
}

/** Reads a date or an instant, and nothing that recurs. */
export function parseDate(written: string): DatedEdge | Fault {
  const overlong = tooLong(written);
  if (overlong) return overlong;
  const text = tidy(written);
  const [whole, year = "", month = "", day = "", time, offset] = DATE.exec(text.toLowerCase()) ?? [];
  if (!whole) return new Fault(`${quote(text)} is not a date written as year-month-day, such as 2027-04-03`);
  if (year < "1970" || year > "2999") return new Fault(`${quote(text)} is outside the years 1970 to 2999`);
  const dayStart = Date.UTC(Number(year), Number(month) - 1, Number(day));
  if (!iso(dayStart).startsWith(`${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`)) {
    return new Fault(`the date ${quote(text)} does not exist`);
  }
  const timeMs = time === undefined ? undefined : parseTime(time);
  if (timeMs instanceof Fault) return timeMs;
  const offsetMs = offset === undefined ? undefined : parseOffset(offset);
  return offsetMs instanceof Fault ? offsetMs : { kind: "date", text, dayStart, timeMs, offsetMs };
}

export function instantOf(edge: DatedEdge, side: Side, zone: Zone): number {
  const wall = edge.dayStart + timeOf(edge, side);
  return edge.offsetMs === undefined ? zone.toInstant(wall) : wall - edge.offsetMs;
}

export function recurrenceOf(edge: RecurringEdge, side: Side): Recurrence {
  return edge.kind === "cron" ? edge.recurrence : new Weekly(edge.days, timeOf(edge, side));
}

export function carriesTime(edge: Edge): boolean {
  return edge.kind === "cron" || edge.timeMs !== undefined;
}

function timeOf(edge: { timeMs?: number }, side: Side): number {
  return edge.timeMs ?? (side === "start" ? 0 : DAY);
}

function parseCron(text: string): Edge | Fault {
  const fields = text.split(" ").length;
  if (fields !== 5) {
    return new Fault(
      `${quote(text)} has ${fields} fields; a cron has five: minute, hour, day, month, weekday`,
    );
  }
  const recurrence = cron(text);
  return recurrence instanceof Fault ? recurrence : { kind: "cron", text, recurrence };
}

function parseTime(text: string): number | Fault {
  const [whole, hours, minutes, seconds = "0", half] = TIME.exec(text) ?? [];
  if (/^\d+$/.test(text))
    return new Fault(`a bare ${quote(text)} is ambiguous; write a time as 08:00 or 8am`);
  if (!whole) {
    const advice = /\d ?(-|to) ?\d/.test(text)
      ? "put the start in from and the end in to"
      : "write 08:00 or 8am";
    return new Fault(`${quote(text)} is not a time of day; ${advice}`);
  }
  const hour = half ? (Number(hours) % 12) + (half === "p" ? 12 : 0) : Number(hours);
  const timeMs = hour * HOUR + Number(minutes ?? 0) * MINUTE + Math.round(Number(seconds) * SECOND);
  const hourExists = !half || (Number(hours) >= 1 && Number(hours) <= 12);
  const exists = hourExists && Number(minutes ?? 0) < 60 && Number(seconds) < 60 && timeMs <= DAY;
  return exists ? timeMs : new Fault(`the time ${quote(text)} does not exist`);
}

function parseOffset(text: string): number | Fault {
  if (text === "z" || text === "utc") return 0;
  const hours = Number(text.slice(1, 3));
  const minutes = text.length > 3 ? Number(text.slice(-2)) : 0;
  if (hours > 14 || minutes > 59) return new Fault(`${quote(text)} is not a UTC offset`);
  return (text.startsWith("-") ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
}

function parseDays(list: string): Weekdays | Fault {
  let days = 0;
  for (const item of list.replace(/ ?- ?/g, "-").match(/[^,. ]+/g) ?? []) {
    const range = DAY_GROUPS.get(item) ?? parseDayRange(item);
    if (range === undefined) {
      return new Fault(`${quote(item)} is not a day of the week or a range of them, such as Sat or Mon-Fri`);
    }
    days |= range;
  }
  return days;
}

function parseDayRange(item: string): Weekdays | undefined {
  const ends = item
    .split("-")
    .map((word) =>
      DAY_NAMES.findIndex((name) => word.length >= 3 && `${name}s`.toLowerCase().startsWith(word)),
    );
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || first < 0 || last < 0) return undefined;
  let days = 1 << last;
  for (let day = first; day !== last; day = (day + 1) % 7) days |= 1 << day;
  return days;
}
