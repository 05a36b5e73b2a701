import { Fault } from "../text/fault.ts";
import { tooLong } from "../text/too-long.ts";
import { quote, tidy } from "../text/words.ts";
import { DAY, HOUR, MINUTE, SECOND, WEEK } from "./units.ts";

export const LONGEST_DURATION_MS = 366 * DAY;

const UNITS: [RegExp, number][] = [
  [/^(s|secs?|seconds?)$/, SECOND],
  [/^(m|mins?|minutes?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
  [/^(w|weeks?)$/, WEEK],
];
const TERM = /(\d{1,9}(?:\.\d{1,9})?) ?([a-z]+),? ?(?:and )?/gy;
// Months and years have no fixed length, so only weeks and days may stand before the T.
const ISO_8601 = /^p((?:[\d.]+[wd])*)(?:t(.+))?$/;

/** Reads `45s`, `1h30m`, `2 hours` or `PT2H` as milliseconds. */
export function parseDuration(written: string): number | Fault {
  const overlong = tooLong(written);
  if (overlong) return overlong;
  const lower = tidy(written).toLowerCase();
  if (/^[\d.]+$/.test(lower)) return new Fault(`${quote(written)} has no unit; add s, m, h or d`);
  const text = lower.replace(ISO_8601, "$1$2");
  let total = 0;
  let read = 0;
  for (const [term, amount, unit = ""] of text.matchAll(TERM)) {
    const unitMs = UNITS.find(([spelling]) => spelling.test(unit))?.[1];
    if (unitMs === undefined) break;
    total += Math.round(Number(amount) * unitMs);
    read += term.length;
  }
  if (read === 0 || read < text.length) {
    return new Fault(`${quote(written)} is not a duration such as 45s, 90m, 1h30m or 2 days`);
  }
  if (total > LONGEST_DURATION_MS) return new Fault(`${quote(written)} is longer than the limit of 366 days`);
  return total;
}

/** The shortest spelling that `parseDuration` reads back, to the second. */
export function formatDuration(ms: number): string {
  let rest = Math.round(ms / SECOND) * SECOND;
  let text = "";
  for (const [unit, unitMs] of Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND })) {
    if (rest >= unitMs) text += `${Math.floor(rest / unitMs)}${unit}`;
    rest %= unitMs;
  }
  return text || "0s";
}
