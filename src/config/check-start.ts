import type { DayRange } from "../time/calendar.ts";
import { DAY, NEVER } from "../time/units.ts";
import { isPermanent, RANK, type Rule, STARTING_SLOTS } from "./model.ts";
import type { Place } from "./place.ts";

const MOST_STEPS = 2_000;

/** Refuses a pool that can find itself with no count to start from: in the coming year, or around a later date. */
export function checkStart(place: Place, rules: Rule[], excepted: DayRange[], now: number): void {
  const starters = rules.filter(({ slot, mode }) => mode !== "ondemand" && STARTING_SLOTS.includes(slot));
  if (starters.some(isPermanent)) return;
  const lastMoments = starters
    .map(({ rank, window, expiresAt }) =>
      rank === RANK.dated ? ((window.open(now) ?? window.next(now))?.end ?? now) : expiresAt,
    )
    .filter((end) => end > now && end < NEVER);
  const laterDates = [...lastMoments, ...excepted.map(({ start }) => start - DAY).filter((at) => at > now)];
  const gap = laterDates.reduce(
    (first, at) => (at < first ? Math.min(first, firstGap(starters, at, at + 8 * DAY)) : first),
    firstGap(starters, now, now + 400 * DAY),
  );
  if (gap === NEVER) return;
  place.error(
    `at ${rules[0]?.zone.format(gap)} default is closed, expired or not requested, and no fallback or min gives a count to start from`,
    "fallback: { def: 0 }",
  );
}

function firstGap(rules: Rule[], from: number, to: number): number {
  for (let at = from, steps = 0; at < to && steps < MOST_STEPS; steps++) {
    const coveredUntil = Math.max(at, ...rules.map(({ window }) => window.open(at)?.end ?? at));
    if (coveredUntil === at) return at;
    at = coveredUntil;
  }
  return NEVER;
}
