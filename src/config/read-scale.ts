import * as z from "zod";
import { quote } from "../text/words.ts";
import type { DayRange } from "../time/calendar.ts";
import type { Zone } from "../time/zone.ts";
import { checkStart } from "./check-start.ts";
import { LIMITS } from "./limits.ts";
import { isPermanent, type Pool, type Rule } from "./model.ts";
import { isMap, type Place } from "./place.ts";
import { readRule } from "./read-rule.ts";
import { ScaleResource, SLOTS, type Slot } from "./schemas.ts";
import { noteUnused, UNUSED_IN_SCALE } from "./unused.ts";

export interface ScaleContext {
  zone: Zone;
  calendars: Map<string, DayRange[]>;
  /** Absent for a stored revision, which has to keep opening however much time has passed. */
  now?: number;
}

type Scale = Pick<Pool, "rules" | "disabledRules" | "leftAlone"> & { written: Record<string, unknown> };

// Rules are read one by one, so that a mistake in one hides none in the next.
const Slots = ScaleResource.extend(Object.fromEntries(SLOTS.map((slot) => [slot, z.unknown().optional()])));

/** Merges a pool's `scale` over that of `defaults`, slot by slot. */
export function readScale(own: Place, inherited: Place, context: ScaleContext): Scale {
  if (own.exists) own.parse(Slots);
  noteUnused(own, UNUSED_IN_SCALE);
  const placeOf = (slot: Slot) => (own.get(slot).exists ? own : inherited).get(slot);
  const scale: Scale = { rules: [], disabledRules: [], written: {} };
  const count = SLOTS.reduce((sum, slot) => sum + placeOf(slot).items().length, 0);
  if (count > LIMITS.rulesPerPool) {
    own.error(`${count} rules are over the limit of ${LIMITS.rulesPerPool} to a pool`);
    return scale;
  }

  const names = new Set<string>();
  const calendars = new Set<DayRange[]>();
  for (const slot of SLOTS) {
    scale.written[`scale.${slot}`] = placeOf(slot).value;
    for (const [index, place] of placeOf(slot).items().entries()) {
      const position = placeOf(slot).items().length > 1 ? index + 1 : undefined;
      const rule = readRule(place, { ...context, slot, position });
      if (!rule) continue;
      for (const { value } of place.get("except").items()) {
        if (typeof value !== "string") continue;
        const days = context.calendars.get(value.trim()) ?? [];
        scale.written[`calendars.${value}`] = days;
        calendars.add(days);
      }
      checkName(place.get("name"), rule, names);
      (rule.disabled ? scale.disabledRules : scale.rules).push(rule);
      if (context.now !== undefined && !rule.disabled) noteIfOver(place, rule, context.now);
    }
  }

  noteCrossing(placeOf("min"), scale.rules);
  const isWhole = scale.rules.length + scale.disabledRules.length === count;
  if (placeOf("default").items().length === 0) {
    if (isMap(own.value))
      own.get("default").error("is required: it gives the count that the other rules start from");
    scale.leftAlone = "it has no scale";
  } else if (isWhole && !scale.rules.some(({ slot }) => slot === "default")) {
    scale.leftAlone = "its default is disabled";
  } else if (isWhole && context.now !== undefined) {
    checkStart(placeOf("default"), scale.rules, [...calendars].flat(), context.now);
  }
  return scale;
}

/** The `scale` of `defaults` needs no `default`, and is checked even where every pool overrides it. */
export function checkInheritedScale(scale: Place, context: ScaleContext): void {
  if (scale.exists) scale.parse(Slots);
  noteUnused(scale, UNUSED_IN_SCALE);
  for (const slot of SLOTS) {
    for (const place of scale.get(slot).items()) readRule(place, { ...context, slot });
  }
}

function checkName(place: Place, { name, slot }: Rule, taken: Set<string>): void {
  const key = name?.toLowerCase();
  if (key === undefined) return;
  if (taken.has(key)) place.error(`another rule of this pool is named ${quote(key)}`);
  if (key !== slot && SLOTS.includes(key as Slot)) place.error(`${quote(key)} is the name of another slot`);
  taken.add(key);
}

function noteCrossing(place: Place, rules: Rule[]): void {
  const limits = (wanted: Slot) =>
    rules.filter((rule) => rule.slot === wanted && isPermanent(rule)).map(({ def }) => def.amount);
  const [min, max] = [Math.max(...limits("min")), Math.min(...limits("max"))];
  if (min > max) place.note(`min ${min} is above max ${max}, and max wins`);
}

function noteIfOver(place: Place, { window }: Rule, now: number): void {
  if (!window.open(now) && !window.next(now)) place.note("this rule is over and will not be in force again");
}
