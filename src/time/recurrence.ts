import { Cron, CronPattern } from "croner";
import { Fault } from "../text/fault.ts";
import { compactCopy, quote } from "../text/words.ts";
import { spendSteps } from "./effort.ts";
import { DAY, HOUR, MINUTE, NEVER, SECOND, WEEK } from "./units.ts";

/** Wall times that come round again. It knows nothing of zones. */
export interface Recurrence {
  /** The first match strictly after `wall`. */
  after(wall: number): number;
  /** The last match at or before `wall`. */
  latest(wall: number): number;
}

/** A set of weekdays, with bit 0 for Sunday. */
export type Weekdays = number;
export const EVERY_DAY: Weekdays = 0b111_1111;

const WEEKDAY_OF_DAY_ZERO = 4;

export class Weekly implements Recurrence {
  readonly #days: Weekdays;
  readonly #timeMs: number;

  constructor(days: Weekdays, timeMs: number) {
    this.#days = days;
    this.#timeMs = timeMs;
  }

  after(wall: number): number {
    return this.#search(wall, 1);
  }

  latest(wall: number): number {
    return this.#search(wall, -1);
  }

  #search(wall: number, direction: 1 | -1): number {
    spendSteps(1);
    // An infinite time falls on no weekday.
    if (!Number.isFinite(wall)) return wall;
    let day = Math.floor((wall - this.#timeMs) / DAY) + Math.max(0, direction);
    while (!(this.#days & (1 << ((((day + WEEKDAY_OF_DAY_ZERO) % 7) + 7) % 7)))) day += direction;
    return day * DAY + this.#timeMs;
  }
}

const CRON_OPTIONS = { utcOffset: 0, mode: "5-part", sloppyRanges: true } as const;
const WEEKDAYS_ONLY = /^\S+ \S+ \* \* [^#l]+$/i;

const STEPS_PER_SEARCH = 100;
const STEPS_OF_FAILED_SEARCH = 30_000;
const REMEMBERED_CRONS = 4_096;
const crons = new Map<string, Recurrence | Fault>();

/** Pools repeat their crons, and reading one takes as long as reading a whole pool. */
export function cron(written: string): Recurrence | Fault {
  const known = crons.get(written);
  if (known) return known;
  if (crons.size >= REMEMBERED_CRONS) crons.clear();
  const pattern = compactCopy(written);
  const read = readCron(pattern);
  crons.set(pattern, read);
  return read;
}

function readCron(pattern: string): Recurrence | Fault {
  const validation = Cron.validate(pattern, CRON_OPTIONS);
  if (!validation.valid) {
    return new Fault(
      `${quote(pattern)} is not a valid cron: ${validation.message.replace("CronPattern: ", "")}`,
    );
  }
  const fixedTime = asWeekly(pattern);
  if (fixedTime) return fixedTime;
  const matcher = matcherOf(pattern);
  if (matcher.nextRun(new Date(0))) return searched(matcher);
  spendSteps(STEPS_OF_FAILED_SEARCH);
  return new Fault(`the cron ${quote(pattern)} never matches`);
}

/** Most crons are one time on some weekdays, which arithmetic finds many times faster than a search. */
function asWeekly(pattern: string): Recurrence | undefined {
  if (!WEEKDAYS_ONLY.test(pattern)) return undefined;
  const fields = new CronPattern(pattern, undefined, CRON_OPTIONS);
  const matched = (field: number[]) => field.flatMap((isSet, value) => (isSet ? [value] : []));
  const [hour = 0, ...moreHours] = matched(fields.hour);
  const [minute = 0, ...moreMinutes] = matched(fields.minute);
  const days = matched(fields.dayOfWeek).reduce((set, day) => set | (1 << day), 0);
  if (days === 0 || moreHours.length > 0 || moreMinutes.length > 0) return undefined;
  return new Weekly(days, hour * HOUR + minute * MINUTE);
}

const EVERY_YEAR = new CronPattern("* * * * *").year;

/** Each matcher comes with its own 80 kB table of years, which is the same for every cron of five fields. */
function matcherOf(pattern: string): Cron {
  const matcher = new Cron(pattern, CRON_OPTIONS);
  (matcher as unknown as { _states: { pattern: CronPattern } })._states.pattern.year = EVERY_YEAR;
  return matcher;
}

function searched(matcher: Cron): Recurrence {
  function search(wall: number, direction: 1 | -1): number {
    if (!Number.isFinite(wall)) return wall;
    const second = Math.floor(wall / SECOND) * SECOND;
    const match =
      direction > 0
        ? matcher.nextRun(new Date(second))
        : matcher.previousRuns(1, new Date(second + SECOND))[0];
    spendSteps(
      match ? STEPS_PER_SEARCH + Math.ceil(Math.abs(match.getTime() - wall) / WEEK) : STEPS_OF_FAILED_SEARCH,
    );
    return match?.getTime() ?? direction * NEVER;
  }
  return { after: (wall) => search(wall, 1), latest: (wall) => search(wall, -1) };
}
