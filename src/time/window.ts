import { type DayRange, rangeAround } from "./calendar.ts";
import type { Recurrence } from "./recurrence.ts";
import { DAY, NEVER } from "./units.ts";
import type { Zone } from "./zone.ts";

/** One stretch of a window, in instants. The start is inside, the end is not. */
export interface Occurrence {
  start: number;
  end: number;
}

export interface Window {
  /** The occurrence that is open at `instant`. Of several that overlap, the last to open. */
  open(instant: number): Occurrence | undefined;
  /** The first occurrence that starts after `instant`. */
  next(instant: number): Occurrence | undefined;
  /** The longest occurrence in the coming year, by the wall clock. */
  longestMs(instant: number): number;
}

export function singleWindow(start: number, end: number): Window {
  const occurrence = start < end ? { start, end } : undefined;
  return {
    open: (instant) => (start <= instant && instant < end ? occurrence : undefined),
    next: (instant) => (instant < start ? occurrence : undefined),
    longestMs: () => Math.max(0, end - start),
  };
}

const MOST_JOINS = 100;

/** When a window next closes, across occurrences that join up. It looks no further than `horizon`. */
export function closingOf(window: Window, instant: number, horizon: number): number {
  for (let end = instant, joins = 0; joins < MOST_JOINS; joins++) {
    const open = end <= horizon && window.open(end);
    if (!open) return end;
    end = open.end;
  }
  return NEVER;
}

export interface Recurring {
  from: Recurrence;
  /** Where each occurrence ends, or its length in elapsed milliseconds. */
  to: Recurrence | number;
  zone: Zone;
  except: readonly DayRange[][];
  expiresAt: number;
}

// A clock change can swallow whole occurrences, and every one of a yearly cron.
const MOST_GAPS = 32;
const SAMPLED_OCCURRENCES = 400;

/** Matches in zone-less wall time, and converts each edge to an instant once. A class, as a fleet can have 40,000. */
export class RecurringWindow implements Window {
  readonly #parts: Recurring;

  constructor(parts: Recurring) {
    this.#parts = parts;
  }

  // A later start never ends earlier, so only the last one can still be open.
  open(instant: number): Occurrence | undefined {
    const wall = this.#startAtOrBefore(this.#parts.zone.toWall(instant));
    const occurrence = wall === -NEVER ? undefined : this.#occurrenceFrom(wall);
    return occurrence && instant < occurrence.end ? occurrence : undefined;
  }

  next(instant: number): Occurrence | undefined {
    const { zone, expiresAt } = this.#parts;
    for (let after = instant, gaps = 0; gaps < MOST_GAPS; gaps++) {
      const wall = this.#startAfter(zone.toWall(after));
      if (wall === NEVER) break;
      const first = this.#occurrenceFrom(wall);
      if (first.start >= expiresAt) break;
      // All the starts in a gap happen at its end, and the last of them may outlast it.
      const occurrence = first.start < first.end ? first : this.open(first.start);
      if (occurrence) return occurrence;
      after = first.start;
    }
    return undefined;
  }

  longestMs(instant: number): number {
    const { from, to, zone } = this.#parts;
    if (typeof to === "number") return to;
    let longest = 0;
    let wall = zone.toWall(instant);
    const horizon = wall + 366 * DAY;
    for (let seen = 0; seen < SAMPLED_OCCURRENCES && wall < horizon; seen++) {
      const start = from.after(wall);
      const end = to.after(start);
      longest = Math.max(longest, end - start);
      wall = end - 1;
    }
    return longest;
  }

  #startAtOrBefore(wall: number): number {
    const { from, except } = this.#parts;
    let start = from.latest(wall);
    for (let skip = rangeAround(except, start); skip; skip = rangeAround(except, start)) {
      start = from.latest(skip.start - 1);
    }
    return start;
  }

  #startAfter(wall: number): number {
    const { from, except } = this.#parts;
    let start = from.after(wall);
    for (let skip = rangeAround(except, start); skip; skip = rangeAround(except, start)) {
      start = from.after(skip.end - 1);
    }
    return start;
  }

  #occurrenceFrom(wall: number): Occurrence {
    const { to, zone, expiresAt } = this.#parts;
    const start = zone.toInstant(wall);
    const end = typeof to === "number" ? start + to : zone.toInstant(to.after(wall));
    return { start, end: Math.min(end, expiresAt) };
  }
}
