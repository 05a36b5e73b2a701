// Lengths and times as people say them, turned into what a request takes.
import { Fault } from "../text/fault.ts";
import { quote } from "../text/words.ts";
import { parseDuration } from "../time/duration.ts";
import { parseEdge } from "../time/edge.ts";
import { DAY, HOUR, iso } from "../time/units.ts";
import type { Zone } from "../time/zone.ts";

const JUST_PASSED_MS = HOUR;

export function lengthOf(written: string): string | Fault {
  const length = written
    .replace(/^half an hour$/i, "30m")
    .replace(/^(an?|one) /i, "1 ")
    .replace(/^\+/, "");
  const ms = parseDuration(length);
  if (!(ms instanceof Fault)) return length;
  return /^\d/.test(length) ? ms : new Fault(`${ms.cause}; a reason goes after "because"`);
}

export function timeOf(written: string, zone: Zone, now: number): string | Fault {
  const dateOf = (day: string) =>
    iso(zone.toWall(now) + (day.toLowerCase() === "tomorrow" ? DAY : 0)).slice(0, 10);
  const time = written
    .replace(/ at /i, " ")
    .replace(/\bnoon\b/i, "12:00")
    .replace(/\bmidnight\b/i, "24:00")
    .replace(/^(.+) (today|tomorrow)$/i, "$2 $1")
    .replace(/^(today|tomorrow)\b/i, dateOf);
  const edge = parseEdge(time);
  if (!(edge instanceof Fault)) return time;
  const cause = /\d/.test(time)
    ? edge.cause
    : `${quote(written)} is not a time, such as 6pm, 18:00 or tomorrow 9am`;
  return new Fault(`${cause} (times here are in ${zone.name})`);
}

/** A time of day means its next match, which is not what someone meant who is a little late, or left out the pm. */
export function doubtAbout(written: string, zone: Zone, now: number): Fault | undefined {
  const edge = /^\d/.test(written) ? parseEdge(written) : undefined;
  if (!edge || edge instanceof Fault || edge.kind !== "weekly" || edge.timeMs === undefined) return undefined;
  const agoMs = (zone.toWall(now) % DAY) - edge.timeMs;
  if (agoMs >= 0 && /^[1-9]:\d\d$/.test(written) && agoMs < 12 * HOUR)
    return new Fault(`${quote(written)} is ambiguous; write ${written}pm, or tomorrow ${written}`);
  if (agoMs >= 0 && agoMs < JUST_PASSED_MS)
    return new Fault(
      `${written} has just passed in ${zone.name}; write tomorrow ${written} if you mean that`,
    );
  return undefined;
}
