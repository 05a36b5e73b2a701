// Puts our labels on the servers that a person has adopted. They have counted as the pool's since that command.
import { OWNERSHIP } from "../../providers/labels.ts";
import { type CloudServer, type Failure, type GoneServer, hasLabels } from "../../providers/provider.ts";
import { SECOND } from "../../time/units.ts";
import { backOff } from "../backoff.ts";
import type { ExistingServer, PoolState } from "../pool.ts";
import { namesOf } from "../problems.ts";
import type { Adoption } from "../store/records.ts";
import { type Call, call, type Turn } from "./call.ts";
import { moveTo, observe } from "./life.ts";

const FRESH_MS = 10 * SECOND;

export function adopt(turn: Turn): Call | undefined {
  const { pool, account, now } = turn;
  const due = pool.adoptees().filter((server) => isDue(pool, server, now));
  if (due.length === 0 || pool.isHeld(now)) return undefined;
  const { batch } = account.provider.traits;
  const fresh = pool.toClaim && now - pool.toClaim.askedAt <= FRESH_MS ? pool.toClaim.servers : [];
  const ready = fresh.filter(({ id }) => due.some((server) => server.id === id));
  if (ready.length > 0) return claim(turn, ready.slice(0, batch.claim));
  // One look at a time, so that none replaces the answer of another before it is used.
  if (pool.adoptees().some(({ id }) => pool.busy.get(id) === "read")) return undefined;
  return lookAt(
    turn,
    due.slice(0, batch.inspect).map(({ id }) => id),
  );
}

function isDue(pool: PoolState, { id, adoption }: ExistingServer, now: number): boolean {
  return adoption?.labels !== "ours" && !pool.busy.has(id) && pool.hasReached(adoption?.backoff?.until, now);
}

/** The command may be days old, if the pool was held. */
function lookAt({ pool, account, now: askedAt }: Turn, ids: string[]): Call {
  return call({
    kind: "read",
    holds: ids,
    send: () => account.provider.inspect(ids),
    succeeded(answers, now) {
      pool.toClaim = { askedAt, servers: [] };
      for (const server of awaitingLabels(pool, ids)) {
        const seen = answers.find(({ id }) => id === server.id);
        if (!isStillThere(seen)) moveTo(pool, server, "gone", now);
        else if (hasLabels(seen, pool.labels)) markAdopted(pool, [server], now);
        else if (seen.labels[OWNERSHIP.owner] !== server.adoption?.formerOwner) {
          pool.update({ foreign: pool.record.foreign + 1 });
          moveTo(pool, server, "gone", now, "another owner took it first");
        } else {
          observe(pool, seen, askedAt, now);
          pool.toClaim.servers.push(seen);
        }
      }
    },
    failed: (failure, now) => holdBack(pool, ids, failure, now),
  });
}

function isStillThere(seen: CloudServer | GoneServer | undefined): seen is CloudServer {
  return seen !== undefined && seen.status !== "gone" && seen.status !== "deleting";
}

function claim({ pool, account }: Turn, servers: CloudServer[]): Call {
  const ids = servers.map(({ id }) => id);
  const untouched = ids.filter((id) => pool.server(id)?.adoption?.labels === "theirs");
  return call({
    kind: "claim",
    holds: ids,
    before: () => change(pool, ids, { labels: "unsure" }),
    send: () => account.provider.claim(servers, pool.labels),
    succeeded: (_, now) => markAdopted(pool, awaitingLabels(pool, ids), now),
    failed(failure, now) {
      pool.toClaim = undefined;
      if (failure.kind !== "unknown") change(pool, untouched, { labels: "theirs" });
      holdBack(pool, ids, failure, now);
    },
  });
}

function markAdopted(pool: PoolState, servers: ExistingServer[], now: number): void {
  // Like those of a new server, its labels can be slow to show.
  for (const server of servers)
    pool.putServer({ ...server, adoption: { labels: "ours" }, since: now, bootStartedAt: now });
  if (servers.length > 0) pool.event("adopted", `labelled ${namesOf(servers)} as ours`);
}

function holdBack(pool: PoolState, ids: string[], failure: Failure, now: number): void {
  if (failure.kind === "throttled") return;
  const previous = awaitingLabels(pool, ids)[0]?.adoption?.backoff;
  change(pool, ids, { backoff: backOff(previous, failure, now) });
}

function change(pool: PoolState, ids: string[], changes: Partial<Adoption>): void {
  for (const server of awaitingLabels(pool, ids))
    pool.putServer({ ...server, adoption: server.adoption && { ...server.adoption, ...changes } });
}

/** A listing or a cancel may have overtaken the call. */
function awaitingLabels(pool: PoolState, ids: string[]): ExistingServer[] {
  return pool.adoptees().filter(({ id, adoption }) => adoption?.labels !== "ours" && ids.includes(id));
}
