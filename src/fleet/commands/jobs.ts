import { listed } from "../../text/words.ts";
import { DAY } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import { followCount } from "../pass/review.ts";
import type { PoolState } from "../pool.ts";
import { setTriggers, triggerLimitOf } from "../triggers.ts";
import type { HookAnswer } from "../views.ts";
import { Refusal } from "./refusal.ts";
import { openRequest } from "./requests.ts";

/** News of a GitHub Actions job. It can come twice, late, or not at all. */
export interface Job {
  id: number;
  state: "queued" | "in_progress" | "completed";
  labels: string[];
  runner?: string;
  createdAt?: number;
}

const ACTOR = "github";
/** GitHub ends every workflow run within this time. Its signature has no time, so older news is a replay. */
const LONGEST_RUN_MS = 35 * DAY;

export function job(fleet: FleetState, news: Job): HookAnswer | Refusal {
  const now = fleet.ports.clock.now();
  const outcome = fleet.store.transaction(() => take(fleet, news, now));
  if (!(outcome instanceof Refusal)) return { outcomes: [`job ${news.id}: ${outcome}`] };
  // GitHub tries only once, and shows a failure to nobody who is not looking.
  fleet.event("ignored", `job ${news.id}: ${outcome.detail}`, ACTOR);
  return outcome;
}

function take(fleet: FleetState, news: Job, now: number): string | Refusal {
  const key = `job ${news.id}`;
  const { receipts } = fleet.store;
  if (now - (news.createdAt ?? now) > LONGEST_RUN_MS) return "it is older than any workflow run can be";
  // The file may have changed since the job was queued.
  const pool = poolHolding(fleet, key, now) ?? poolFor(fleet, news.labels);
  if (!pool) return `no pool has all of its labels: ${listed(news.labels)}`;
  const open = pool.openRequests(now).find(({ source }) => source === "github");
  const known = open?.triggers?.find((trigger) => trigger.key === key);
  const others = open?.triggers?.filter((trigger) => trigger !== known) ?? [];
  const hasEnded = !known && receipts.timeOf(key, now) !== undefined;
  // Also after a cancel, whose receipt lasts only as long as the job would have counted.
  if (news.state === "completed") receipts.add(key, now, now + LONGEST_RUN_MS);
  if (hasEnded) return "it has ended already";
  pool.touch();

  if (news.state === "completed") {
    if (!open || !known) return "it held no server";
    setTriggers(pool, open, others, now);
    if (others.length === 0) pool.event("cancelled", `request ${open.id} has ended with its last job`, ACTOR);
    followCount(pool, now);
    return `it no longer counts in ${pool.name}`;
  }

  const runner = news.state === "in_progress" ? news.runner : undefined;
  if (known && (known.runner || !runner)) return `it counts in ${pool.name} already`;
  const limit = !known && triggerLimitOf(fleet);
  if (limit) return new Refusal("conflict", limit);
  const expire = pool.config.github?.expire ?? (known?.until ?? now) - now;
  const ask = {
    def: { kind: "delta" as const, amount: 1, text: "+1" },
    expire,
    reason: `GitHub job ${news.id}`,
  };
  const request = open ?? openRequest(pool, ask, { actor: ACTOR, source: "github" }, now);
  if (request instanceof Refusal) return request;
  const until = Math.max(now + expire, known?.until ?? 0);
  setTriggers(pool, request, [...others, { key, since: known?.since ?? now, until, runner }], now);
  followCount(pool, now);
  return `it counts in ${pool.name}`;
}

function poolHolding({ store, pools }: FleetState, key: string, now: number): PoolState | undefined {
  for (const [name, , { triggers, until }] of store.requests.all())
    if (now < until && triggers?.some((trigger) => trigger.key === key)) return pools.get(name);
  return undefined;
}

/** As on GitHub, a runner needs all of a job's labels. Of several pools, the one with the fewest others. */
function poolFor({ pools }: FleetState, labels: string[]): PoolState | undefined {
  const wanted = labels.map((label) => label.toLowerCase());
  const offered = ({ config }: PoolState) => config.github?.labels ?? [];
  return [...pools.values()]
    .filter((pool) => wanted.length > 0 && wanted.every((label) => offered(pool).includes(label)))
    .sort(
      (a, b) =>
        Number(!takesRequests(a)) - Number(!takesRequests(b)) || offered(a).length - offered(b).length,
    )[0];
}

function takesRequests({ config }: PoolState): boolean {
  return !config.lock && !config.leftAlone;
}
