import type * as z from "zod";
import { type DayRange, rangeAround } from "../time/calendar.ts";
import { formatDuration } from "../time/duration.ts";
import { carriesTime, type DatedEdge, instantOf, type RecurringEdge, recurrenceOf } from "../time/edge.ts";
import { DAY, HOUR, MINUTE, NEVER } from "../time/units.ts";
import { RecurringWindow, singleWindow } from "../time/window.ts";
import type { Zone } from "../time/zone.ts";
import { RANK, type Rule } from "./model.ts";
import type { Place } from "./place.ts";
import type { ScaleData } from "./schemas.ts";

export interface WindowParts extends Pick<z.output<typeof ScaleData>, "from" | "to"> {
  /** The length of each occurrence, where `expire` gives one. */
  lengthMs?: number;
  expiresAt: number;
  except: DayRange[][];
  zone: Zone;
}

type ReadWindow = Pick<Rule, "window" | "rank" | "when">;

/** Puts a rule's edges together, or reports at `rule` why they do not fit. */
export function readWindow(rule: Place, parts: WindowParts): ReadWindow | undefined {
  const { from, to } = parts;
  if (!from && parts.lengthMs !== undefined) {
    const cause = "on an auto rule a duration is the length of each occurrence, so it needs a from";
    return refuse(
      rule,
      "expire",
      `${cause}; use mode ondemand for a rule that runs this long when asked`,
      "mode: ondemand",
    );
  }
  if (!from && to && to.kind !== "date")
    return refuse(rule, "to", "without from, to must be a date", "to: 2027-11-29");
  if (from?.kind === "date" || !from) {
    if (!to || to.kind === "date") return readDated(rule, from, to, parts);
  } else if (to?.kind !== "date") return readRecurring(rule, from, to, parts);
  const cause =
    "one edge is a date and the other recurs; make both dates, or end a recurring window with expire";
  return refuse(rule, "to", cause, "from: 2027-11-26 06:00, to: 2027-11-26 22:00");
}

function readDated(rule: Place, from: DatedEdge | undefined, to: DatedEdge | undefined, parts: WindowParts) {
  const { zone, lengthMs, expiresAt, except } = parts;
  const start = from ? instantOf(from, "start", zone) : -NEVER;
  const end = to ? instantOf(to, "end", zone) : start + (lengthMs ?? NEVER);
  if (from && to && end <= start) {
    const isSame = end === start && carriesTime(to);
    const cause = isSame ? `from and to are both ${zone.format(start)}` : "the window ends before it starts";
    return refuse(rule, "to", cause, "from: 2027-11-26, to: 2027-11-29");
  }
  if (from && expiresAt <= start) return refuse(rule, "expire", "the rule expires before its window starts");
  const isSkipped = from && rangeAround(except, zone.toWall(start));
  return {
    window: singleWindow(start, isSkipped ? start : Math.min(from || to ? end : NEVER, expiresAt)),
    rank: from || to ? RANK.dated : RANK.always,
    when: inWords(parts),
  };
}

function readRecurring(rule: Place, from: RecurringEdge, to: RecurringEdge | undefined, parts: WindowParts) {
  if (!to && parts.lengthMs === undefined && carriesTime(from)) {
    return refuse(rule, "to", "a from with a time needs a to or, on an auto rule, a length in expire");
  }
  if (to && areIdentical(from, to)) {
    return refuse(
      rule,
      "to",
      "from and to are identical; for whole days, write 00:00 and 24:00",
      'to: "24:00"',
    );
  }
  const { zone, except, expiresAt } = parts;
  const ends = parts.lengthMs ?? recurrenceOf(to ?? from, "end");
  return {
    window: new RecurringWindow({ from: recurrenceOf(from, "start"), to: ends, zone, except, expiresAt }),
    rank: RANK.recurring,
    when: inWords(parts),
  };
}

const PROBES = Array.from({ length: 64 }, (_, index) => index * (17 * DAY + 7 * HOUR + 11 * MINUTE));

/** Compares meanings, so that `8am`, `08:00` and `0 8 * * *` are all the same edge. */
function areIdentical(from: RecurringEdge, to: RecurringEdge): boolean {
  const is2400 = (edge: RecurringEdge) => edge.kind === "weekly" && edge.timeMs === DAY;
  if (!carriesTime(from) || !carriesTime(to) || (is2400(to) && !is2400(from))) return false;
  const [starts, ends] = [recurrenceOf(from, "start"), recurrenceOf(to, "end")];
  return PROBES.every((wall) => {
    const match = starts.after(wall);
    return match === ends.after(wall) && starts.after(match) === ends.after(match);
  });
}

function inWords({ from, to, lengthMs }: WindowParts): string {
  if (!from) return to ? `until ${to.text}` : "";
  if (to) return `${from.text} to ${to.text}`;
  if (lengthMs !== undefined) return `${from.text} for ${formatDuration(lengthMs)}`;
  return from.kind === "date" ? `from ${from.text} on` : `all day ${from.text}`;
}

function refuse(rule: Place, key: string, cause: string, example?: string): undefined {
  rule.get(key).error(cause, example);
  return undefined;
}
