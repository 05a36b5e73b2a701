import type { Rule } from "../../config/model.ts";
import { findRule, Reason } from "../../policy/admission.ts";
import { refersTo } from "../../policy/facts.ts";
import { Fault } from "../../text/fault.ts";
import { listed, quote } from "../../text/words.ts";
import { HOUR, MINUTE } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import { followCount } from "../pass/review.ts";
import type { PoolState } from "../pool.ts";
import { setTriggers, triggerLimitOf } from "../triggers.ts";
import type { HookAnswer } from "../views.ts";
import { noSuchPool, Refusal } from "./refusal.ts";
import { openRequest } from "./requests.ts";

export interface Alert {
  fingerprint: string;
  name: string;
  startsAt: number;
  /** Set once it is resolved. */
  endsAt?: number;
  pool?: string;
  rule?: string;
}

/** Alertmanager repeats a firing alert every four hours, unless told otherwise. */
const WITHOUT_NEWS_MS = 5 * HOUR;
/** How long a retry or a replica may still send an alert as firing, after it has been resolved. */
const STRAGGLERS_MS = 5 * MINUTE;

/** A sender that gets an error never reports the group as resolved, so one alert that is taken makes it a success. */
export function alerts(
  fleet: FleetState,
  input: { actor: string; visible?: string[]; alerts: Alert[] },
): HookAnswer | Refusal {
  const { actor, visible } = input;
  const now = fleet.ports.clock.now();
  const changed = new Set<PoolState>();
  const take = (alert: Alert) => {
    if (!alert.pool || !alert.rule) {
      const key = alert.pool ? "rule" : "pool";
      return new Refusal(
        "invalid",
        `it names no ${key}; add ?${key}= to the URL, or the label tidescale_${key}`,
      );
    }
    const pool = visible?.includes(alert.pool) === false ? undefined : fleet.pools.get(alert.pool);
    if (!pool) return noSuchPool(fleet.name, alert.pool, fleet.poolsNamed(visible));
    const rule = findRule(pool.config, alert.rule);
    if (rule instanceof Fault) return new Refusal("invalid", rule.cause);
    changed.add(pool);
    pool.touch();
    return alert.endsAt === undefined
      ? fire(pool, rule, alert, actor, now)
      : resolve(pool, rule, alert, actor, now);
  };
  return fleet.store.transaction(() => {
    const outcomes = input.alerts.map((alert) => ({ alert, outcome: take(alert) }));
    for (const pool of changed) followCount(pool, now);
    const said = outcomes.map(
      ({ alert, outcome }) =>
        `alert ${quote(alert.name)}: ${outcome instanceof Refusal ? outcome.detail : outcome}`,
    );
    const refused = said.filter((_, index) => outcomes[index]?.outcome instanceof Refusal);
    if (refused.length > 0) fleet.event("ignored", listed([...new Set(refused)]), actor);
    if (refused.length > 0 && refused.length === said.length)
      return new Refusal("invalid", listed([...new Set(refused)]));
    return { outcomes: [...new Set(said)] };
  });
}

function fire(pool: PoolState, rule: Rule, alert: Alert, actor: string, now: number): string | Refusal {
  const key = keyOf(pool, rule, alert);
  if (alert.startsAt <= (pool.fleet.store.receipts.timeOf(key, now) ?? -1)) return "it has ended already";
  const open = requestFor(pool, rule, now);
  const known = open?.triggers?.find((trigger) => trigger.key === key);
  const limit = !known && triggerLimitOf(pool.fleet);
  if (limit) return new Refusal("conflict", limit);
  const expire = rule.lastsMs ?? WITHOUT_NEWS_MS;
  const ask = { rule: alert.rule, expire, reason: Reason.parse(`alert ${alert.name}`) };
  const request = open ?? openRequest(pool, ask, { actor, source: "alertmanager" }, now);
  if (request instanceof Refusal) return request;
  const until = Math.min(Math.max(now + expire, known?.until ?? 0), rule.expiresAt);
  const others = request.triggers?.filter((trigger) => trigger !== known) ?? [];
  setTriggers(
    pool,
    request,
    [...others, { key, since: Math.max(alert.startsAt, known?.since ?? 0), until }],
    now,
  );
  return `request ${request.id} holds ${rule.label} of ${pool.name}`;
}

function resolve(pool: PoolState, rule: Rule, alert: Alert, actor: string, now: number): string {
  const key = keyOf(pool, rule, alert);
  const endsAt = Math.max(alert.startsAt, alert.endsAt ?? 0);
  const { receipts } = pool.fleet.store;
  const request = requestFor(pool, rule, now);
  const known = request?.triggers?.find((trigger) => trigger.key === key);
  if (known && known.since > endsAt) return "it has fired again since";
  if ((receipts.timeOf(key, now) ?? -1) < endsAt) receipts.add(key, endsAt, now + STRAGGLERS_MS);
  if (!request || !known) return "it held no request";
  const others = request.triggers?.filter((trigger) => trigger !== known) ?? [];
  setTriggers(pool, request, others, now);
  if (others.length > 0) return `other alerts still hold request ${request.id}`;
  pool.event(
    "cancelled",
    `request ${request.id} has ended, as alert ${quote(alert.name)} is resolved`,
    actor,
  );
  return `request ${request.id} has ended`;
}

function requestFor(pool: PoolState, rule: Rule, now: number) {
  return pool
    .openRequests(now)
    .find((request) => request.source === "alertmanager" && refersTo(request.rule, rule));
}

function keyOf(pool: PoolState, rule: Rule, { fingerprint }: Alert): string {
  return `alert ${fingerprint} ${pool.name} ${rule.name ?? rule.slot}`;
}
