// Instants are epoch milliseconds. A "wall" time is a local clock reading, counted as if it were UTC.
export {
  millisecondsInDay as DAY,
  millisecondsInHour as HOUR,
  millisecondsInMinute as MINUTE,
  millisecondsInSecond as SECOND,
  millisecondsInWeek as WEEK,
} from "date-fns/constants";

export const NEVER = Number.POSITIVE_INFINITY;

export const DAY_NAMES = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

export function iso(instant: number): string {
  return new Date(instant).toISOString();
}

export function isoOrNull(instant: number | undefined): string | null {
  return instant === undefined || !Number.isFinite(instant) ? null : iso(instant);
}
