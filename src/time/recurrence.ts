import { Cron } from "croner";
import { Fault } from "../text/fault.ts";
import { quote } from "../text/words.ts";
import { DAY, NEVER, SECOND } from "./units.ts";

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

export function cron(pattern: string): Recurrence | Fault {
  const options = { utcOffset: 0, mode: "5-part", sloppyRanges: true } as const;
  const validation = Cron.validate(pattern, options);
  if (!validation.valid) {
    return new Fault(
      `${quote(pattern)} is not a valid cron: ${validation.message.replace("CronPattern: ", "")}`,
    );
  }
  const matcher = new Cron(pattern, options);
  const wholeSecond = (wall: number) => Math.floor(wall / SECOND) * SECOND;
  const recurrence: Recurrence = {
    after: (wall) => matcher.nextRun(new Date(wholeSecond(wall)))?.getTime() ?? NEVER,
    latest: (wall) => matcher.previousRuns(1, new Date(wholeSecond(wall) + SECOND))[0]?.getTime() ?? -NEVER,
  };
  return recurrence.after(0) === NEVER ? new Fault(`the cron ${quote(pattern)} never matches`) : recurrence;
}
