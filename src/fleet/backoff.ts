import type { Failure } from "../providers/provider.ts";
import { MINUTE, SECOND } from "../time/units.ts";

/** A run of failures, and when to try again. */
export interface Backoff extends Failure {
  strikes: number;
  at: number;
  until: number;
}

export interface Pace {
  firstMs: number;
  longestMs: number;
}

const CALL_RETRY: Pace = { firstMs: SECOND, longestMs: 5 * MINUTE };

/** Doubles the wait. Calls that were in flight together fail together, and count as one strike. */
export function backOff(
  previous: Backoff | undefined,
  failure: Failure,
  now: number,
  pace = CALL_RETRY,
): Backoff {
  const { kind, message } = failure;
  if (previous && now < previous.until) return { ...previous, kind, message };
  const strikes = (previous?.strikes ?? 0) + 1;
  const waitMs = Math.min(pace.longestMs, pace.firstMs * 2 ** (strikes - 1));
  return { kind, message, strikes, at: now, until: now + waitMs };
}
