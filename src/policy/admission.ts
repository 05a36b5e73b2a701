import * as z from "zod";
import { parseDef } from "../config/def.ts";
import { optional, parsedBy, section, text } from "../config/fields.ts";
import { DEFAULT_REQUEST_MS, type Pool, type Rule } from "../config/model.ts";
import { parseExpire } from "../config/schemas.ts";
import { Fault } from "../text/fault.ts";
import { listed, quote, suggest } from "../text/words.ts";
import { LONGEST_DURATION_MS } from "../time/duration.ts";
import { type Edge, instantOf, parseEdge, recurrenceOf, type Side } from "../time/edge.ts";
import type { Zone } from "../time/zone.ts";
import { countAt } from "./count.ts";
import { ceilingReason } from "./decision.ts";
import type { Facts, Request } from "./facts.ts";
import { waitsForRequest, winnerOf } from "./standing.ts";

export const Reason = optional(
  text
    .pipe(z.string().max(500, "is over 500 characters"))
    .transform((reason) => reason.replace(/\p{Cc}+/gu, " ")),
);

/** When something ends: after a duration, or at a date or the next match of a time. */
export const EndFields = { expire: optional(parsedBy(parseExpire)), to: optional(parsedBy(parseEdge)) };

export const Ask = section({
  def: optional(parsedBy(parseDef)),
  rule: optional(text),
  from: optional(parsedBy((written) => (written.toLowerCase() === "now" ? undefined : parseEdge(written)))),
  ...EndFields,
  reason: Reason,
});
export type Ask = z.output<typeof Ask>;

/** Turns what someone asked for into a request, or says why the pool cannot take it. */
export function admit(pool: Pool, facts: Facts, ask: Ask, id: string, now: number): Request | Fault {
  if ((ask.def === undefined) === (ask.rule === undefined))
    return new Fault("a request needs either def or rule, and not both");
  const rule = ask.rule === undefined ? undefined : findRule(pool, ask.rule);
  if (rule instanceof Fault) return rule;

  const asked = ask.from ? resolve(ask.from, "start", pool.zone, now) : now;
  const from = Math.max(now, asked);
  if (from > now + LONGEST_DURATION_MS) return new Fault("a request can be booked at most 366 days ahead");
  const until = endOf(ask, pool.zone, asked, now) ?? asked + (rule?.lastsMs ?? DEFAULT_REQUEST_MS);
  if (until instanceof Fault) return until;
  if (until <= from) return new Fault(`it would have ended at ${pool.zone.format(until)}, which has passed`);

  const fault = rule ? checkRule(rule, from) : checkLimits(pool, facts, ask, from);
  if (fault) return fault;
  const reference = rule && { key: rule.key, label: rule.label };
  const end = Math.min(until, rule?.expiresAt ?? until);
  return { id, def: ask.def, rule: reference, from, until: end, reason: ask.reason };
}

/** The instant that `expire` or `to` names, counted from `from`; undefined where there is neither. */
export function endOf({ expire, to }: Pick<Ask, "expire" | "to">, zone: Zone, from: number, now: number) {
  if (expire !== undefined && to) return new Fault("give expire or to, not both");
  const ending = expire ?? to;
  if (ending === undefined) return undefined;
  const until = typeof ending === "number" ? from + ending : resolve(ending, "end", zone, from);
  if (until <= from) return new Fault(`${zone.format(until)} is not after ${zone.format(from)}`);
  return until - Math.max(from, now) > LONGEST_DURATION_MS
    ? new Fault("it can last 366 days at most")
    : until;
}

function resolve(edge: Edge, side: Side, zone: Zone, after: number): number {
  if (edge.kind === "date") return instantOf(edge, side, zone);
  return zone.toInstant(recurrenceOf(edge, side).after(zone.toWall(after)));
}

export function findRule(pool: Pool, written: string): Rule | Fault {
  const word = written.toLowerCase();
  // One without a name goes by its place in the list, such as `up #2`.
  const isNamed = ({ name, label }: Rule) => (name?.toLowerCase() ?? (label.includes("#") && label)) === word;
  const inSlot = pool.rules.filter(({ slot }) => slot === word);
  const waiting = inSlot.filter(waitsForRequest);
  const [rule, another] =
    [pool.rules.filter(isNamed), waiting, inSlot].find(({ length }) => length > 0) ?? [];
  if (another) {
    const choices = inSlot.map(({ name, label }) => name ?? label);
    return new Fault(`${word} holds several rules; ask for one of ${listed(choices)}`);
  }
  if (rule) return rule;
  if (pool.disabledRules.some((off) => isNamed(off) || off.slot === word)) {
    return new Fault(`the rule ${quote(written)} is disabled`);
  }
  const known = new Set(pool.rules.filter(isRequestable).map(({ name, slot }) => name ?? slot));
  return new Fault(`${pool.name} has no rule ${quote(written)}${suggest(written, [...known])}`);
}

/** A limit yields to a request only where the file says so. */
function isRequestable({ slot, mode }: Rule): boolean {
  return slot === "up" || slot === "down" || mode === "ondemand";
}

function checkRule(rule: Rule, from: number): Fault | undefined {
  const { label, window, zone, expiresAt } = rule;
  if (!isRequestable(rule)) return new Fault(`${label} can be requested only where its mode is ondemand`);
  if (from >= expiresAt) return new Fault(`${label} expired at ${zone.format(expiresAt)}`);
  if (rule.mode !== "ondemand" || window.open(from)) return undefined;
  const next = window.next(from);
  const opening = next
    ? `it next opens at ${zone.format(next.start)} ${zone.name}`
    : "it does not open again";
  return new Fault(`${label} is outside its window (${rule.when}); ${opening}`);
}

function checkLimits(pool: Pool, facts: Facts, { def }: Ask, from: number): Fault | undefined {
  if (def?.kind !== "count") return undefined;
  const { min, max, standings } = countAt(pool, facts, from);
  if (def.amount < Math.min(min, max)) return new Fault(`${def.amount} is below min ${min}`);
  if (def.amount <= max) return undefined;
  const hasMax = winnerOf(standings, "max");
  return new Fault(
    hasMax ? `${def.amount} is above max ${max}` : `${def.amount} is too many: ${ceilingReason(max)}`,
  );
}
