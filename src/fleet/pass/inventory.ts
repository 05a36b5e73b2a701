import { OWNERSHIP } from "../../providers/labels.ts";
import { type CloudServer, hasLabels } from "../../providers/provider.ts";
import { MINUTE } from "../../time/units.ts";
import type { Account } from "../account.ts";
import { backOff } from "../backoff.ts";
import type { FleetState } from "../fleet.ts";
import type { PoolState } from "../pool.ts";
import { markActionsDue } from "./actions.ts";
import { type Call, call, type Turn } from "./call.ts";
import { moveTo, observe } from "./life.ts";
import type { Listing } from "./listing.ts";

/** Longer than any listing may take, plus any cloud's lag. */
const GONE_REMEMBERED_MS = 16 * MINUTE;

/** Brings the records of each pool that a finished listing covers into line with it. */
export function takeInventory(fleet: FleetState, account: Account, listing: Listing, now: number): void {
  const byPool = new Map<string | undefined, CloudServer[]>();
  for (const server of listing.servers.values()) {
    const name = server.labels[OWNERSHIP.fleet] === fleet.name ? server.labels[OWNERSHIP.pool] : undefined;
    const group = byPool.get(name) ?? [];
    group.push(server);
    byPool.set(name, group);
  }
  const covered = [...account.pools].filter((pool) => !listing.pool || listing.pool === pool);
  for (const pool of covered) {
    merge(pool, byPool.get(pool.name) ?? [], listing, now);
    account.awaitingListing.delete(pool);
    pool.touch();
  }
  markActionsDue(account, covered, listing.startedAt);
  if (!listing.pool) forgetLongGone(fleet, now);
}

function merge(
  pool: PoolState,
  listed: CloudServer[],
  { startedAt, tick, shifted }: Listing,
  now: number,
): void {
  const ours = listed.filter((server) => server.labels[OWNERSHIP.owner] === pool.fleet.owner);
  const foreign = listed.filter(
    (server) => server.labels[OWNERSHIP.owner] !== pool.fleet.owner && server.status !== "deleting",
  );
  pool.update({ foreign: Math.max(foreign.length, shifted ? pool.record.foreign : 0) });

  const view = {
    startedAt,
    tick,
    shifted,
    holes: new Set<string>(),
    servers: new Map(ours.map((server) => [server.id, server])),
  };
  for (const server of ours) observe(pool, server, startedAt, now, true);
  for (const server of pool.servers()) {
    if (view.servers.has(server.id)) continue;
    // Absence says nothing of a server that no listing has had yet.
    if (server.state === "removing" && server.listed) {
      if (!shifted && server.since <= startedAt) moveTo(pool, server, "gone", now);
    } else if (server.listed || server.since < startedAt) {
      pool.missing.add(server.id);
      // Either it is gone or the listing has a hole, and only asking by id can tell.
      if (server.listed && !server.removal?.attempts) view.holes.add(server.id);
    }
  }
  pool.view = view;
  for (const id of pool.missing) if (view.servers.has(id)) pool.missing.delete(id);
  if (pool.missing.size === 0) pool.update({ inspectBackoff: undefined });
}

function forgetLongGone({ store }: FleetState, now: number): void {
  for (const pool of store.servers.scopes()) {
    for (const { id, state, since } of [...store.servers.in(pool).values()]) {
      if (state === "gone" && now - since > GONE_REMEMBERED_MS) store.servers.delete(pool, id);
    }
  }
}

/** Asks by id about servers that a listing lacked. Until the answer, they count as existing. */
export function confirmMissing({ pool, account, now: askedAt }: Turn): Call | undefined {
  const { traits } = account.provider;
  const ids = [...pool.missing].filter((id) => !pool.busy.has(id)).slice(0, traits.batch.inspect);
  if (ids.length === 0 || !pool.hasReached(pool.record.inspectBackoff?.until, askedAt)) return undefined;
  return call({
    kind: "read",
    holds: ids,
    before() {
      for (const id of ids) pool.missing.delete(id);
    },
    send: () => account.provider.inspect(ids),
    succeeded(answers, now) {
      pool.update({ inspectBackoff: undefined });
      for (const id of ids) {
        const server = pool.server(id);
        const seen = answers.find((answer) => answer.id === id);
        if (!server || server.state === "gone") continue;
        if (seen?.status === "gone") moveTo(pool, server, "gone", now, account.redact(seen.cause ?? ""));
        else if (seen && hasLabels(seen, pool.labels)) observe(pool, seen, askedAt, now);
        // Like the server itself, its labels can be slow to show.
        else if (askedAt - server.bootStartedAt >= traits.visibilityMs || (seen && server.listed)) {
          moveTo(pool, server, "gone", now, seen && "its ownership labels were changed");
        }
      }
    },
    failed(failure, now) {
      for (const id of ids) pool.missing.add(id);
      if (failure.kind !== "throttled")
        pool.update({ inspectBackoff: backOff(pool.record.inspectBackoff, failure, now) });
    },
  });
}
