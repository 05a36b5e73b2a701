import type { Rule } from "../../config/model.ts";
import { findRule, Reason } from "../../policy/admission.ts";
import { refersTo } from "../../policy/facts.ts";
import { shortDigestOf } from "../../text/digest.ts";
import { Fault } from "../../text/fault.ts";
import { listed, quote } from "../../text/words.ts";
import { HOUR, MINUTE } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import { tellOfIgnored } from "../notices/tell.ts";
import { followCount } from "../pass/review.ts";
import type { PoolState } from "../pool.ts";
import type { RequestRecord, Trigger } from "../store/records.ts";
import { roomForTriggers, setAside, setAsideAt, setTriggers, TOO_MANY_TRIGGERS } from "../triggers.ts";
import type { HookAnswer } from "../views.ts";
import { noSuchPool, Refusal } from "./refusal.ts";
import { answerFor, openRequest } from "./requests.ts";

export interface Alert {
  fingerprint: string;
  name: string;
  startsAt: number;
  /** Set once it is resolved. */
  endsAt?: number;
  pool?: string;
  rule?: string;
}

interface AlertsInput {
  actor: string;
  visible?: string[];
  alerts: Alert[];
}

/** Alertmanager repeats a firing alert every four hours, unless told otherwise. */
const WITHOUT_NEWS_MS = 5 * HOUR;
/** How long a retry or a replica may still send an alert as firing, after it has been resolved. */
const STRAGGLERS_MS = 5 * MINUTE;
const STRAGGLER = "it has just been resolved, so this may be a late copy; send it again if it still fires";

/**
 * A sender that gets an error never reports the group as resolved, so one alert that is taken makes it a success.
 * With `isInDoubt` the sender has to try again, as it would otherwise keep silent for hours.
 */
export function alerts(
  fleet: FleetState,
  input: AlertsInput,
): (HookAnswer & { isInDoubt: boolean }) | Refusal {
  const now = fleet.ports.clock.now();
  return fleet.store.transaction(() => {
    const outcomes = new Set<string>();
    const refusals = new Set<string>();
    let isInDoubt = false;
    for (const group of Map.groupBy(input.alerts, ({ pool, rule }) =>
      JSON.stringify([pool, rule]),
    ).values()) {
      const [named = {}] = group;
      const hold = holdFor(fleet, named, input, now);
      const ignored = new Map<string, string>();
      for (const alert of group) {
        const outcome = hold instanceof Refusal ? hold : hold.take(alert);
        const what = `alert ${quote(alert.name)}`;
        if (outcome instanceof Refusal) {
          refusals.add(`${what}: ${outcome.detail}`);
          ignored.set(outcome.detail, what);
        } else outcomes.add(`${what}: ${outcome}`);
        isInDoubt ||= outcome === STRAGGLER;
      }
      for (const [cause, what] of ignored)
        tellOfIgnored(fleet, { what, cause, pool: poolOf(fleet, named, input)?.name }, now);
      if (hold instanceof Hold) for (const note of hold.store()) outcomes.add(note);
    }
    if (refusals.size > 0) {
      const causes = listed([...refusals]);
      fleet.event("ignored", causes, input.actor);
      if (outcomes.size === 0) return new Refusal("invalid", causes);
    }
    return { outcomes: [...outcomes, ...refusals], isInDoubt };
  });
}

function holdFor(fleet: FleetState, named: Pick<Alert, "pool" | "rule">, input: AlertsInput, now: number) {
  if (!named.pool || !named.rule) {
    const key = named.pool ? "rule" : "pool";
    return new Refusal(
      "invalid",
      `it names no ${key}; add ?${key}= to the URL, or the label tidescale_${key}`,
    );
  }
  const pool = poolOf(fleet, named, input);
  if (!pool) return noSuchPool(fleet.name, named.pool, fleet.poolsNamed(input.visible));
  const rule = findRule(pool.config, named.rule);
  return rule instanceof Fault ? new Refusal("invalid", rule.cause) : new Hold(pool, rule, input.actor, now);
}

function poolOf(
  fleet: FleetState,
  { pool = "" }: Pick<Alert, "pool">,
  { visible }: AlertsInput,
): PoolState | undefined {
  const word = pool.replace(`${fleet.name}/`, "").toLowerCase();
  return fleet.poolsNamed(visible).find(({ name }) => name.toLowerCase() === word);
}

/** The alerts that hold one rule in force. A notification can have thousands, so its request is written once. */
class Hold {
  readonly #pool: PoolState;
  readonly #rule: Rule;
  readonly #actor: string;
  readonly #now: number;
  readonly #triggers: Map<string, Trigger>;
  #request?: RequestRecord;
  #room: number;
  #lastResolved = "";

  constructor(pool: PoolState, rule: Rule, actor: string, now: number) {
    this.#pool = pool;
    this.#rule = rule;
    this.#actor = actor;
    this.#now = now;
    this.#request = pool
      .openRequests(now)
      .find((open) => open.source === "alertmanager" && refersTo(open.rule, rule));
    this.#triggers = new Map(this.#request?.triggers?.map((trigger) => [trigger.key, trigger]));
    this.#room = roomForTriggers(pool.fleet);
  }

  take(alert: Alert): string | Refusal {
    const key = keyOfAlert(alert.fingerprint, this.#pool.name, this.#rule.name ?? this.#rule.label);
    return alert.endsAt === undefined ? this.#fire(key, alert) : this.#resolve(key, alert, alert.endsAt);
  }

  /** Gives what the sender should know, such as that another request overrides this one. */
  store(): string[] {
    const [pool, request, now] = [this.#pool, this.#request, this.#now];
    if (!request) return [];
    setTriggers(pool, request, [...this.#triggers.values()], now);
    if (this.#triggers.size === 0)
      pool.event(
        "cancelled",
        `request ${request.id} has ended, as alert ${quote(this.#lastResolved)} is resolved`,
        this.#actor,
      );
    pool.touch();
    followCount(pool, now);
    const notes =
      this.#triggers.size > 0 ? answerFor(pool, { ...request, source: undefined }, now).notes : [];
    return notes.map((note) => `request ${request.id}: ${note}`);
  }

  #fire(key: string, { name, startsAt, rule: written }: Alert): string | Refusal {
    const [pool, rule, now] = [this.#pool, this.#rule, this.#now];
    const expire = rule.lastsMs ?? WITHOUT_NEWS_MS;
    const cancelledAt = setAsideAt(pool.fleet, key, now) ?? -1;
    if (startsAt <= cancelledAt) {
      setAside(pool.fleet, { key, until: now + Math.max(expire, WITHOUT_NEWS_MS) }, cancelledAt);
      return "it was cancelled here";
    }
    if (startsAt <= (pool.fleet.store.receipts.timeOf(key, now) ?? -1)) return STRAGGLER;
    const known = this.#triggers.get(key);
    if (!known && this.#room-- <= 0) return new Refusal("conflict", TOO_MANY_TRIGGERS);
    const ask = { rule: written, expire, reason: Reason.parse(`alert ${name}`) };
    const request =
      this.#request ?? openRequest(pool, ask, { actor: this.#actor, source: "alertmanager" }, now);
    if (request instanceof Refusal) return request;
    this.#request = request;
    const until = Math.min(Math.max(now + expire, known?.until ?? 0), rule.expiresAt);
    this.#triggers.set(key, { key, since: Math.max(startsAt, known?.since ?? 0), until });
    return `request ${request.id} keeps ${rule.label} of ${pool.name} in force`;
  }

  #resolve(key: string, { name, startsAt }: Alert, endsAt: number): string {
    const { receipts } = this.#pool.fleet.store;
    const end = Math.max(startsAt, endsAt);
    if ((this.#triggers.get(key)?.since ?? 0) > end) return "it has fired again since";
    if ((receipts.timeOf(key, this.#now) ?? -1) < end) receipts.add(key, end, this.#now + STRAGGLERS_MS);
    if (!this.#triggers.delete(key)) return "it held no request";
    this.#lastResolved = name;
    return `it no longer counts in ${this.#pool.name}`;
  }
}

/** Short, as one row holds all the keys of a request. */
export function keyOfAlert(fingerprint: string, pool: string, rule: string): string {
  return `alert ${fingerprint} ${shortDigestOf(`${pool} ${rule}`)}`;
}
