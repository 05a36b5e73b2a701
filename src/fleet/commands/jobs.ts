import { listed } from "../../text/words.ts";
import { DAY } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import { tellOfIgnored } from "../notices/tell.ts";
import { followCount } from "../pass/review.ts";
import type { PoolState } from "../pool.ts";
import { expireRequests } from "../requests.ts";
import type { RequestRecord, Trigger } from "../store/records.ts";
import {
  expireTriggers,
  roomForTriggers,
  serverFinder,
  setAsideAt,
  setTriggers,
  TOO_MANY_TRIGGERS,
} from "../triggers.ts";
import type { HookAnswer } from "../views.ts";
import { Refusal } from "./refusal.ts";
import { openRequest } from "./requests.ts";

/** `waiting` is for a deployment's approval. GitHub queues such a job before that, and again after. */
export const JOB_STATES = ["queued", "waiting", "in_progress", "completed"] as const;

/** News of a GitHub Actions job. It can come twice, late, or not at all. */
export interface Job {
  id: number;
  state: (typeof JOB_STATES)[number];
  labels: string[];
  runner?: string;
  createdAt?: number;
}

/** Where a job counts. */
interface Held {
  pool: PoolState;
  request: RequestRecord;
  trigger: Trigger;
}

const ACTOR = "github";
/** GitHub ends every workflow run within this time. Its signature has no time, so older news is a replay. */
const LONGEST_RUN_MS = 35 * DAY;
const KEPT = "it asks for no server, and the one that runs it stays";
const ONE_MORE = { kind: "delta", amount: 1, text: "+1" } as const;

export function job(fleet: FleetState, news: Job): HookAnswer | Refusal {
  const now = fleet.ports.clock.now();
  return fleet.store.transaction(() => {
    const outcome = take(fleet, news, now);
    if (!(outcome instanceof Refusal)) return { outcomes: [`job ${news.id}: ${outcome}`] };
    fleet.event("ignored", `job ${news.id}: ${outcome.detail}`, ACTOR);
    tellOfIgnored(
      fleet,
      { what: "a GitHub job", cause: outcome.detail, pool: poolFor(fleet, news.labels)?.name },
      now,
    );
    return outcome;
  });
}

/** For the ping that follows a webhook's creation. */
export function runnerPools(fleet: FleetState, _: object): HookAnswer | Refusal {
  const outcomes = fleet
    .poolsNamed()
    .flatMap(({ name, config: { github } }) =>
      github ? `${name} takes jobs within ${listed(github.labels)}` : [],
    );
  return outcomes.length > 0
    ? { outcomes }
    : new Refusal("invalid", `no pool of ${fleet.name} has the key github`);
}

function take(
  fleet: FleetState,
  { id, state, labels, runner, createdAt }: Job,
  now: number,
): string | Refusal {
  const key = `job ${id}`;
  const { receipts } = fleet.store;
  if (now - (createdAt ?? now) > LONGEST_RUN_MS) return "it is older than any workflow run can be";
  if (receipts.timeOf(key, now) !== undefined) return "it has ended already";
  const held = holderOf(fleet, key, now);
  // GitHub may give a job to an idle runner of another pool than the one that counted it.
  const running = poolRunning(fleet, runner);
  const pool = running ?? held?.pool ?? poolFor(fleet, labels);
  if (!pool) return `no pool has all of its labels: ${listed(labels)}`;

  if (state === "completed") {
    receipts.add(key, now, now + LONGEST_RUN_MS);
    return held ? release(held, now) : "it held no server";
  }
  if (state === "waiting") {
    // Only the first, or a repeat could undo the queueing after the approval.
    if (receipts.timeOf(`waiting ${key}`, now) !== undefined) return "that is known already";
    receipts.add(`waiting ${key}`, now, now + LONGEST_RUN_MS);
    return held && !held.trigger.runner ? release(held, now) : "it held no server";
  }
  const takenBy = state === "in_progress" ? runner : undefined;
  const isSetAside = setAsideAt(fleet, key, now) !== undefined;
  if (held && (held.trigger.runner || !takenBy))
    return held.request.ended ? KEPT : `it counts in ${held.pool.name} already`;
  if (isSetAside && !takenBy) return "it was cancelled here";
  if (!held && !running && roomForTriggers(fleet) <= 0) return new Refusal("conflict", TOO_MANY_TRIGGERS);

  // The pool may have lost its `github` since the job was queued.
  const until = Math.max(held?.trigger.until ?? now, now + (pool.config.github?.expire ?? 0));
  const trigger = { key, since: now, until, runner: takenBy };
  const request = requestFor(pool, trigger, isSetAside, now);
  if (request instanceof Refusal) return request;
  if (held && held.request.id !== request.id) release(held, now);
  setTriggers(pool, request, [...(request.triggers ?? []).filter((each) => each.key !== key), trigger], now);
  noteChange(pool, now);
  return request.ended ? KEPT : `it counts in ${pool.name}`;
}

/** Where a running job may open no request, an ended one holds it, so that its server stays all the same. */
function requestFor(
  pool: PoolState,
  { key, until, runner }: Trigger,
  isSetAside: boolean,
  now: number,
): RequestRecord | Refusal {
  const origin = { actor: ACTOR, source: "github" } as const;
  const open = pool.openRequests(now).find(({ source }) => source === "github");
  if (open) return open;
  const ended = pool.requests().find((request) => request.source === "github" && request.ended);
  const ask = { def: ONE_MORE, expire: until - now, reason: `GitHub ${key}` };
  const opened = isSetAside ? undefined : openRequest(pool, ask, origin, now);
  if (opened instanceof Refusal && !runner) return opened;
  if (!opened || opened instanceof Refusal)
    return (
      ended ?? {
        id: `r-${pool.fleet.randomId(8)}`,
        ...origin,
        from: now,
        until: now,
        sequence: 0,
        ended: true,
      }
    );
  // Jobs that still run count again, or their servers would pass for the one that this job needs.
  if (ended) setTriggers(pool, ended, [], now);
  return { ...opened, triggers: ended?.triggers };
}

function release({ pool, request, trigger }: Held, now: number): string {
  const others = request.triggers?.filter((each) => each !== trigger) ?? [];
  setTriggers(pool, request, others, now);
  if (others.length === 0 && !request.ended)
    pool.event("cancelled", `request ${request.id} has ended with its last job`, ACTOR);
  noteChange(pool, now);
  return `it no longer counts in ${pool.name}`;
}

function noteChange(pool: PoolState, now: number): void {
  pool.touch();
  followCount(pool, now);
}

/** A job that has lapsed before a pass has seen to it is let go here. */
function holderOf({ store, pools }: FleetState, key: string, now: number): Held | undefined {
  for (const [name, , request] of store.requests.all()) {
    const trigger = request.triggers?.find((each) => each.key === key);
    const pool = trigger && pools.get(name);
    if (!pool) continue;
    if (now < trigger.until) return { pool, request, trigger };
    expireRequests(pool, now);
    expireTriggers(pool, now);
    noteChange(pool, now);
    break;
  }
  return undefined;
}

function poolRunning(fleet: FleetState, runner: string | undefined): PoolState | undefined {
  return runner
    ? fleet.poolsNamed().find((pool) => pool.config.github && serverFinder(pool)(runner))
    : undefined;
}

/** As on GitHub, a runner needs all of a job's labels. Of several pools, the one with the fewest others. */
function poolFor(fleet: FleetState, labels: string[]): PoolState | undefined {
  const wanted = labels.map((label) => label.toLowerCase());
  const offered = ({ config }: PoolState) => config.github?.labels ?? [];
  const isClosed = ({ config }: PoolState) => Number(config.lock || config.leftAlone !== undefined);
  return fleet
    .poolsNamed()
    .filter((pool) => wanted.length > 0 && wanted.every((label) => offered(pool).includes(label)))
    .sort((a, b) => isClosed(a) - isClosed(b) || offered(a).length - offered(b).length)[0];
}
