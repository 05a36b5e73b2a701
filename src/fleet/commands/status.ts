import { decide } from "../../policy/decision.ts";
import { nextChange } from "../../policy/timeline.ts";
import { iso, isoOrNull } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import type { PoolState } from "../pool.ts";
import { accountProblems, type Problem, problemsOf } from "../problems.ts";
import type { RequestRecord } from "../store/records.ts";
import type { EventQuery } from "../store/store.ts";
import { isProtected, type Survey, survey } from "../survey.ts";
import type { EventPage, FleetStatus, PoolStatus, RequestView } from "../views.ts";
import { findPool, Refusal } from "./refusal.ts";

/** With `only`, the answer has just the pool of that name, if there is one. */
export function fleetStatus(fleet: FleetState, { only }: { only?: string }): FleetStatus | Refusal {
  if (!fleet.current) return new Refusal("not-found", "no such fleet");
  const { revision, config } = fleet.current;
  const pools = only === undefined ? [...fleet.pools.values()] : [fleet.pools.get(only) ?? []].flat();
  const now = fleet.ports.clock.now();
  return {
    fleet: config.name,
    title: config.title,
    revision: revision.number,
    applied_at: iso(revision.applied_at),
    owner: fleet.owner,
    runset: config.runset,
    pools: pools.map((pool) => statusOf(pool, now)),
  };
}

export function poolStatus(fleet: FleetState, input: { pool: string }): PoolStatus | Refusal {
  const pool = findPool(fleet, input.pool);
  return pool instanceof Refusal ? pool : statusOf(pool, fleet.ports.clock.now());
}

export function events({ store }: FleetState, query: EventQuery): EventPage {
  return { events: store.events(query).map((event) => ({ ...event, at: iso(event.at) })) };
}

export function statusOf(pool: PoolState, now: number): PoolStatus {
  const { config } = pool;
  const facts = pool.facts(now);
  const { desired, min, max, reasons, proposals } = decide(config, facts, now);
  const surveyed = survey(pool, now, config, facts);
  const problems = [...accountProblems(pool.account), ...problemsOf(pool, surveyed, now)];
  const change = nextChange(config, facts, now);
  const pause = pool.isPaused(now) ? pool.record.pause : undefined;
  const servers = pool.servers().sort((a, b) => a.createdAt - b.createdAt || (a.name < b.name ? -1 : 1));

  const keep = surveyed?.target.keep ?? 0;
  if (keep > (desired ?? 0)) reasons.push(`up to ${keep} stay, as they are wanted again within five minutes`);
  if (pause) {
    const until = pause.until === undefined ? "" : ` until ${config.zone.format(pause.until)}`;
    reasons.push(`paused by ${pause.actor}${until}, so nothing changes`);
  }
  return {
    fleet: pool.fleet.name,
    pool: pool.name,
    title: config.title,
    provider: config.provider?.name ?? null,
    time_zone: config.zone.name,
    state: pause ? "paused" : stateOf(pool, surveyed, problems),
    desired,
    ready: servers.filter(({ state }) => state === "ready").length,
    min,
    max,
    servers: servers.map((server) => ({
      id: server.id,
      name: server.name,
      state: server.state,
      address: server.address ?? null,
      created: iso(server.createdAt),
      protected: isProtected(server, now),
    })),
    unconfirmed: pool.unconfirmed(),
    reasons,
    next_change: change ? { at: iso(change.at), desired: change.desired } : null,
    problems: problems.map(({ message }) => message),
    requests: pool.openRequests(now).map(viewOfRequest),
    proposals: proposals.map(({ id, standing, desired, until }) => ({
      id,
      rule: standing.rule.label,
      desired,
      until: isoOrNull(until),
    })),
    pause: pause ? { until: isoOrNull(pause.until), actor: pause.actor, reason: pause.reason ?? null } : null,
  };
}

function stateOf(pool: PoolState, surveyed: Survey | undefined, problems: Problem[]): PoolStatus["state"] {
  if (!surveyed) return "left-alone";
  if (pool.config.lock) return "locked";
  if (problems.some(({ stuck }) => stuck)) return "stuck";
  const isMoving = surveyed.servers.some(({ state }) => state !== "ready" && state !== "unhealthy");
  const isOff = surveyed.missing > 0 || surveyed.unconfirmed > 0 || surveyed.surplus().remove.length > 0;
  return isMoving || isOff || pool.account?.record.listedAt === undefined ? "scaling" : "steady";
}

export function viewOfRequest({ id, def, rule, from, until, reason, actor }: RequestRecord): RequestView {
  return {
    id,
    def: def?.text ?? null,
    rule: rule?.label ?? null,
    from: iso(from),
    until: iso(until),
    reason: reason ?? null,
    actor,
  };
}
