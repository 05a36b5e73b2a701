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

/**
 * A time of day means its next match after `start` or now. That is not what someone meant who is a little late, or
 * who left out the pm.
 */
export function doubtAbout(
  written: string,
  start: string | undefined,
  zone: Zone,
  now: number,
): Fault | undefined {
  const timeOfDay = (text = "") => {
    const time = timeOf(text, zone, now);
    const edge = time instanceof Fault ? time : parseEdge(time);
    return "timeMs" in edge ? edge.timeMs : undefined;
  };
  const startMs = timeOfDay(start);
  const isTimeAlone = /^(noon|\d\d?(:\d\d)? ?([ap]\.?m\.?)?)$/i.test(written);
  const agoMs = (startMs ?? zone.toWall(now) % DAY) - (timeOfDay(written) ?? DAY);
  if (!isTimeAlone || agoMs < 0) return undefined;
  if (/^([1-9]|1[01]):\d\d$/.test(written) && agoMs < 12 * HOUR)
    return new Fault(`${quote(written)} is ambiguous; write ${written}pm, or the day with it`);
  if (startMs === undefined && agoMs < JUST_PASSED_MS)
    return new Fault(
      `${written} has just passed in ${zone.name}; write tomorrow ${written} if you mean that`,
    );
  return undefined;
}
