import { tzOffset } from "@date-fns/tz/tzOffset";
import { Fault } from "../text/fault.ts";
import { tooLong } from "../text/too-long.ts";
import { compactCopy, quote, suggest } from "../text/words.ts";
import { DAY, DAY_NAMES, iso, MINUTE, NEVER } from "./units.ts";

/** The UTC offsets around one day. `at` is the instant of the clock change, if there is one. */
interface Shift {
  at: number;
  before: number;
  after: number;
}

/** By all zones together. */
const REMEMBERED_DAYS = 65_536;
const remembering = new Set<Map<number, Shift>>();
let rememberedDays = 0;

/**
 * A time zone whose wall clock only moves forward: it jumps over a gap, and stands still while an
 * hour repeats. So `toInstant(wall) <= instant` exactly when `wall <= toWall(instant)`.
 */
export class Zone {
  readonly name: string;
  readonly #shifts = new Map<number, Shift>();

  constructor(name: string) {
    this.name = name;
  }

  toInstant(wall: number): number {
    const { at, before, after } = this.#shiftNear(wall);
    return wall - before < at ? wall - before : Math.max(at, wall - after);
  }

  toWall(instant: number): number {
    const { at, before, after } = this.#shiftNear(instant);
    return instant < at ? instant + before : Math.max(at + before - 1, instant + after);
  }

  /** What a clock in this zone shows: `Mon 2027-01-04 08:00`, with seconds only where there are some. */
  format(instant: number): string {
    const shown = instant + this.#offset(instant);
    const weekday = DAY_NAMES[new Date(shown).getUTCDay()]?.slice(0, 3);
    return `${weekday} ${iso(shown).slice(0, 19).replace("T", " ").replace(/:00$/, "")}`;
  }

  #offset(instant: number): number {
    return Math.round(tzOffset(this.name, new Date(instant)) * MINUTE);
  }

  // Asking Intl costs microseconds, so each day is asked about once.
  #shiftNear(time: number): Shift {
    const day = Math.floor(time / DAY);
    let shift = this.#shifts.get(day);
    if (!shift) {
      if (++rememberedDays % REMEMBERED_DAYS === 0) for (const shifts of remembering) shifts.clear();
      remembering.add(this.#shifts);
      shift = this.#findShift((day - 1) * DAY, (day + 2) * DAY);
      this.#shifts.set(day, shift);
    }
    return shift;
  }

  #findShift(from: number, to: number): Shift {
    const before = this.#offset(from);
    const after = this.#offset(to);
    if (before === after) return { at: NEVER, before, after };
    let [low, high] = [from, to];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (this.#offset(middle) === before) low = middle;
      else high = middle;
    }
    return { at: high, before, after };
  }
}

export const UTC = new Zone("UTC");

const zones = new Map([["utc", UTC]]);
// Intl takes offsets on some runtimes only, reads BST as Bangladesh, and EST as a zone with no summer time.
const ABBREVIATION_OR_OFFSET = /^(?!gmt$|[cemw]et$)[a-z]{3}$|^[^a-z]/;

/** Finds an IANA zone, in any letter case. */
export function parseZone(written: string): Zone | Fault {
  const overlong = tooLong(written);
  if (overlong) return overlong;
  const key = written.toLowerCase();
  const known = zones.get(key);
  if (known) return known;
  if (ABBREVIATION_OR_OFFSET.test(key)) return unknownZone(written);
  try {
    const { timeZone } = new Intl.DateTimeFormat("en-US", { timeZone: written }).resolvedOptions();
    // Intl answers with old names (Asia/Calcutta), so its spelling is used only to mend the letter case.
    const zone = new Zone(timeZone.toLowerCase() === key ? timeZone : compactCopy(written));
    zones.set(compactCopy(key), zone);
    return zone;
  } catch {
    return unknownZone(written);
  }
}

/** For a name that has been through `parseZone` before. */
export function zoneNamed(name: string): Zone {
  return parseZone(name) as Zone;
}

let names: string[] | undefined;

function unknownZone(written: string): Fault {
  names ??= Intl.supportedValuesOf("timeZone");
  const city = `/${written.toLowerCase().replaceAll(" ", "_")}`;
  const meant = names.find((name) => name.toLowerCase().endsWith(city));
  const advice =
    meant || written.includes("/") ? suggest(meant ?? written, names) : "; name one by its region and city";
  return new Fault(`${quote(written)} is not an IANA time zone${advice}`);
}
