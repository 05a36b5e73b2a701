import { OWNERSHIP } from "../../providers/labels.ts";
import type { Failure } from "../../providers/provider.ts";
import { MINUTE, SECOND } from "../../time/units.ts";
import { backOff } from "../backoff.ts";
import type { PoolState, View } from "../pool.ts";
import { namesOf } from "../problems.ts";
import type { ServerRecord } from "../store/records.ts";
import type { SurveyedServer } from "../survey.ts";
import { type Call, call, type Turn } from "./call.ts";
import { isHandedOver } from "./handover.ts";
import { moveTo } from "./life.ts";

const FRESH_MS = 30 * SECOND;
/** A pool of several pages can take longer than that to list under a rate limit. */
const FRESH_MS_PER_FURTHER_PAGE = 2 * SECOND;
const RELIST_MS = 2 * SECOND;
const PROTECTION_RECHECK_MS = 15 * MINUTE;

/** Removes surplus servers, but only those that a fresh and complete listing shows to be ours. */
export function remove(turn: Turn): Call | undefined {
  const { pool, account, surveyed, now } = turn;
  const isRelease = pool.record.dropped?.servers === "release";
  if (!surveyed || !pool.mayChange(now) || (pool.config.deleteLock && !isRelease)) return undefined;
  // Which servers are surplus was shown to whoever adopted them, and that holds only once all are in.
  if (pool.adoptees().length > 0) return undefined;
  const isDue = ({ record }: SurveyedServer) =>
    !pool.busy.has(record.id) &&
    pool.hasReached(record.removal?.backoff?.until, now) &&
    (isRelease || pool.hasReached(labelsCertainAt(record, turn), now));
  if (!surveyed.surplus().remove.some(isDue) || !isHandedOver(turn)) return undefined;

  const view = freshView(turn);
  // Servers that the listing does not show yet are neither removed nor counted, so a doubt removes fewer.
  const chosen = view && surveyed.surplus(({ record }) => view.servers.has(record.id)).remove;
  const due = (chosen ?? []).filter((server) => isDue(server) && !isRacingAhead(server, turn, view));
  const [first] = due.map(({ record }) => record);
  if (!view || !first) {
    askForListing(turn, view);
    return undefined;
  }
  const batchOf = ({ removal }: ServerRecord) =>
    removal?.batch ?? account.provider.traits.batch[isRelease ? "release" : "remove"];
  const batch = due.map(({ record }) => record).filter((record) => batchOf(record) === batchOf(first));
  return send(turn, batch.slice(0, batchOf(first)), isRelease ? view : undefined);
}

/** A release that seemed to fail may have worked, and for a while even a fresh listing need not show that. */
function labelsCertainAt({ releaseSentAt }: ServerRecord, { account }: Turn): number | undefined {
  return releaseSentAt && account.visibleAt(releaseSentAt) + FRESH_MS;
}

function freshView({ pool, account, now }: Turn): View | undefined {
  const { view } = pool;
  if (!view || !isComplete(pool, view) || view.tick < pool.fellAtTick) return undefined;
  const furtherPages = Math.max(0, Math.ceil(view.servers.size / account.provider.traits.batch.page) - 1);
  return now - view.startedAt <= FRESH_MS + furtherPages * FRESH_MS_PER_FURTHER_PAGE ? view : undefined;
}

function isComplete(pool: PoolState, { shifted, holes }: View): boolean {
  return !shifted && [...holes].every((id) => pool.server(id)?.state === "gone");
}

/** While a booting server that should go first is not listed yet, a ready one must not go in its place. */
function isRacingAhead(server: SurveyedServer, { surveyed }: Turn, view: View | undefined): boolean {
  if (server.state !== "ready" || server.removalAttempts > 0) return false;
  return (
    surveyed?.servers.some(({ state, record }) => state === "booting" && !view?.servers.has(record.id)) ??
    false
  );
}

/** At once where the count has fallen since the last one; otherwise at a pace, since the last one did not help. */
function askForListing({ pool, account, now }: Turn, fresh: View | undefined): void {
  const { view } = pool;
  const wasNoHelp = view && (fresh || !isComplete(pool, view));
  // An answer still to come brings another turn, and may make the listing needless.
  if (wasNoHelp && pool.busy.size + pool.missing.size > 0) return;
  const isOutdated = !view || view.tick < pool.fellAtTick;
  const waitMs = wasNoHelp && !view.shifted ? Math.max(RELIST_MS, pool.config.runningWaitMs) : RELIST_MS;
  if (isOutdated || pool.hasReached(view.startedAt + waitMs, now)) account.awaitingListing.add(pool);
}

/** Deletes the servers or, given the view that has their labels, releases them. */
function send(
  { pool, account, now: sentAt }: Turn,
  servers: ServerRecord[],
  releaseFrom: View | undefined,
): Call {
  const ids = servers.map(({ id }) => id);
  const each = (change: (server: ServerRecord) => void) => {
    for (const server of ids.map((id) => pool.server(id)))
      if (server && server.state !== "gone") change(server);
  };
  const listed = ids.flatMap((id) => releaseFrom?.servers.get(id) ?? []);
  return call({
    kind: releaseFrom ? "release" : "remove",
    holds: ids,
    before() {
      each((server) => {
        pool.putServer({
          ...server,
          ...(releaseFrom && { releaseSentAt: sentAt }),
          removal: { ...server.removal, attempts: (server.removal?.attempts ?? 0) + 1 },
        });
      });
    },
    send: () =>
      releaseFrom ? account.provider.release(listed, Object.values(OWNERSHIP)) : account.provider.remove(ids),
    succeeded(_, now) {
      each((server) => moveTo(pool, server, releaseFrom ? "gone" : "removing", now));
      const kind = releaseFrom ? "released" : "removed";
      pool.event(kind, `${kind} ${namesOf(servers)}`);
    },
    failed: (failure, now) =>
      each((server) => pool.putServer(afterFailure(pool, server, ids.length, failure, now))),
  });
}

function afterFailure(
  pool: PoolState,
  server: ServerRecord,
  batch: number,
  failure: Failure,
  now: number,
): ServerRecord {
  const { attempts = 1, ...removal } = server.removal ?? {};
  if (failure.kind === "throttled") return { ...server, removal: { ...removal, attempts: attempts - 1 } };
  // One bad server fails a whole batch, and others in it may have gone all the same. Halving finds it.
  if (batch > 1 && (failure.kind === "protected" || failure.kind === "invalid")) {
    return { ...server, removal: { attempts, batch: Math.ceil(batch / 2) } };
  }
  if (failure.kind === "protected") {
    if (!server.protectedUntil) pool.event("protected", `${server.name} has delete protection, and stays`);
    return { ...server, protectedUntil: now + PROTECTION_RECHECK_MS, removal: { attempts: 0, batch: 1 } };
  }
  const backoff = backOff(server.removal?.backoff, failure, now);
  return {
    ...server,
    removal: { ...removal, attempts: failure.kind === "unknown" ? attempts : attempts - 1, backoff },
  };
}
