import { Cron, CronPattern } from "croner";
import { Fault } from "../text/fault.ts";
import { quote } from "../text/words.ts";
import { DAY, HOUR, MINUTE, NEVER, SECOND } from "./units.ts";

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

export function weekly(days: Weekdays, timeMs: number): Recurrence {
  const matches = (day: number) => days & (1 << ((((day + WEEKDAY_OF_DAY_ZERO) % 7) + 7) % 7));
  return {
    after(wall) {
      let day = Math.floor((wall - timeMs) / DAY) + 1;
      while (!matches(day)) day++;
      return day * DAY + timeMs;
    },
    latest(wall) {
      let day = Math.floor((wall - timeMs) / DAY);
      while (!matches(day)) day--;
      return day * DAY + timeMs;
    },
  };
}

const CRON_OPTIONS = { utcOffset: 0, mode: "5-part", sloppyRanges: true } as const;
const WEEKDAYS_ONLY = /^\S+ \S+ \* \* [^#l]+$/i;

export function cron(pattern: string): Recurrence | Fault {
  const validation = Cron.validate(pattern, CRON_OPTIONS);
  if (!validation.valid) {
    return new Fault(
      `${quote(pattern)} is not a valid cron: ${validation.message.replace("CronPattern: ", "")}`,
    );
  }
  const recurrence = asWeekly(pattern) ?? searched(new Cron(pattern, CRON_OPTIONS));
  return recurrence.after(0) === NEVER ? new Fault(`the cron ${quote(pattern)} never matches`) : recurrence;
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
  return weekly(days, hour * HOUR + minute * MINUTE);
}

function searched(matcher: Cron): Recurrence {
  const wholeSecond = (wall: number) => Math.floor(wall / SECOND) * SECOND;
  return {
    after: (wall) => matcher.nextRun(new Date(wholeSecond(wall)))?.getTime() ?? NEVER,
    latest: (wall) => matcher.previousRuns(1, new Date(wholeSecond(wall) + SECOND))[0]?.getTime() ?? -NEVER,
  };
}
