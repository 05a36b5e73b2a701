import { OWNERSHIP } from "../../providers/labels.ts";
import type { CloudServer, Failure } from "../../providers/provider.ts";
import { backOff } from "../backoff.ts";
import type { PoolState } from "../pool.ts";
import { namesOf } from "../problems.ts";
import type { IntentRecord } from "../store/records.ts";
import { type Call, call, type Turn } from "./call.ts";
import { isHandedOver } from "./handover.ts";
import { observe } from "./life.ts";
import { hasRecentInventory } from "./listing.ts";
import { forgetLookups, resolvedFor } from "./lookups.ts";

const SENDS_PER_INTENT = 4;

/** Creates what the pool lacks, within max. */
export function create(turn: Turn): Call | undefined {
  const { pool, account, surveyed, now } = turn;
  const { spec } = pool.config;
  const { createBackoff, bootBackoff } = pool.record;
  if (!surveyed?.create || !spec || !pool.mayChange(now) || !hasRecentInventory(account, now))
    return undefined;
  if (!pool.hasReached(createBackoff?.until, now) || !pool.hasReached(bootBackoff?.until, now))
    return undefined;
  if (!isHandedOver(turn)) return undefined;
  // After a failure, one call at a time finds out whether the cause has passed.
  if (createBackoff && [...pool.busy.values()].includes("create")) return undefined;
  const resolved = resolvedFor(pool);
  if (!resolved) return undefined;

  // Each further refusal halves the batch, in case its size was the cause.
  const batch = pool.fleet.roomFor(Math.min(surveyed.create, account.provider.traits.batch.create));
  if (batch === 0) return undefined;
  const count = Math.max(1, Math.ceil(batch / 2 ** ((createBackoff?.strikes ?? 1) - 1)));
  const id = pool.fleet.timedId(now);
  const launch = {
    key: `${pool.fleet.owner}-${id}`,
    name: `${pool.name}-${id}`,
    count,
    // Once the whole batch has been refused, some servers now are better than none.
    partial: createBackoff !== undefined,
    spec,
    resolved,
    labels: { ...pool.labels, [OWNERSHIP.intent]: id },
  };
  return send(turn, { id, launch, sentAt: now, sendsLeft: SENDS_PER_INTENT, lookedFor: false });
}

/**
 * Settles a create whose outcome is unknown: look for its servers; if they are still wanted, send the very same
 * call again; and believe an absence only once the cloud has had time to show them.
 */
export function settleIntents(turn: Turn): Call | undefined {
  const { pool, account, now } = turn;
  for (const intent of pool.intents()) {
    if (pool.busy.has(intent.id) || !pool.hasReached(intent.backoff?.until, now)) continue;
    const isVisible = pool.hasReached(account.visibleAt(intent.sentAt), now);
    if (isVisible || !intent.lookedFor) return lookFor(turn, intent, isVisible);
    if (intent.sendsLeft > 0 && isStillWanted(turn)) return send(turn, intent);
  }
  return undefined;
}

/** Closes the intents whose servers have all been seen, such as in a listing. */
export function closeFulfilledIntents(pool: PoolState, now: number): void {
  const idle = pool.intents().filter(({ id, fulfilled }) => !fulfilled && !pool.busy.has(id));
  const records = idle.length > 0 ? [...pool.fleet.store.servers.in(pool.name).values()] : [];
  for (const intent of idle) {
    const made = records.filter((server) => server.intent === intent.id);
    if (made.length >= intent.launch.count) close(pool, intent, made, now);
  }
}

function isStillWanted({ pool, surveyed, now }: Turn): boolean {
  if (!surveyed || !pool.mayChange(now)) return false;
  return surveyed.missing >= 0 && surveyed.servers.length + surveyed.unconfirmed <= surveyed.target.max;
}

function send({ pool, account, now: sentAt }: Turn, previous: IntentRecord): Call {
  const intent = { ...previous, sentAt, sendsLeft: previous.sendsLeft - 1, lookedFor: false };
  const isFirstSend = previous.sendsLeft === SENDS_PER_INTENT;
  return call({
    kind: "create",
    holds: [intent.id],
    before: () => put(pool, intent),
    send: () => account.provider.create(intent.launch),
    succeeded(servers, now) {
      record(pool, servers, sentAt, now);
      close(pool, intent, servers, now);
    },
    failed(failure, now) {
      if (failure.kind === "unknown")
        put(pool, { ...intent, backoff: backOff(intent.backoff, failure, now) });
      else if (isFirstSend) pool.fleet.store.intents.delete(pool.name, intent.id);
      // A refusal speaks for this send alone. An earlier one may still have worked.
      else put(pool, { ...previous, sendsLeft: failure.kind === "throttled" ? previous.sendsLeft : 0 });
      if (failure.kind !== "throttled") holdBack(pool, failure, now);
    },
  });
}

function lookFor({ pool, account, now: askedAt }: Turn, intent: IntentRecord, isVisible: boolean): Call {
  return call({
    kind: "read",
    holds: [intent.id],
    send: () => account.provider.find(intent.launch),
    succeeded(servers, now) {
      record(pool, servers, askedAt, now);
      if (isVisible || servers.length >= intent.launch.count) close(pool, intent, servers, askedAt);
      else put(pool, { ...intent, lookedFor: true });
    },
    failed(failure, now) {
      if (failure.kind !== "throttled")
        put(pool, { ...intent, backoff: backOff(intent.backoff, failure, now) });
    },
  });
}

/** A listing may have overtaken this answer, and then knows better. */
function record(pool: PoolState, servers: CloudServer[], askedAt: number, now: number): void {
  for (const seen of servers) {
    const known = pool.server(seen.id);
    if (!known) observe(pool, seen, askedAt, now);
    else if (known.state === "booting" && seen.actions) pool.putServer({ ...known, actions: seen.actions });
  }
}

/** Where a key is free again once its server has gone, an overtaken send can still make another in its place. */
function mayLandAgain({ account }: PoolState, { sendsLeft, sentAt }: IntentRecord, now: number): boolean {
  if (!account?.provider.traits.keyEndsWithServer) return false;
  return sendsLeft < SENDS_PER_INTENT - 1 && now < account.visibleAt(sentAt);
}

function close(
  pool: PoolState,
  intent: IntentRecord,
  servers: readonly { name: string }[],
  now: number,
): void {
  const { id, launch, sentAt } = intent;
  if (mayLandAgain(pool, intent, now))
    put(pool, { id, launch, sentAt, sendsLeft: 0, lookedFor: true, fulfilled: true });
  else pool.fleet.store.intents.delete(pool.name, id);
  if (intent.fulfilled) return;
  if (servers.length === 0) {
    pool.event("not-created", `the create call for ${launch.name} is confirmed to have made nothing`);
    return;
  }
  pool.update({ createBackoff: undefined });
  pool.event("created", `created ${namesOf(servers)}`);
}

function holdBack(pool: PoolState, failure: Failure, now: number): void {
  const last = pool.record.createBackoff;
  // The first failure has its event as a problem, and that problem lasts through a change of cause.
  if (last && last.kind !== failure.kind) pool.event("problem", `cannot create servers: ${failure.message}`);
  pool.update({ createBackoff: backOff(last, failure, now) });
  if (failure.kind === "invalid") forgetLookups(pool);
}

function put(pool: PoolState, intent: IntentRecord): void {
  pool.fleet.store.intents.put(pool.name, intent.id, intent);
}
