import { DAY } from "../time/units.ts";
import type { PoolState } from "./pool.ts";
import type { RequestRecord } from "./store/records.ts";

const KEY_REMEMBERED_MS = DAY;
const REMEMBERED_KEYS = 200;

export function putRequest(pool: PoolState, request: RequestRecord): void {
  pool.fleet.store.requests.put(pool.name, request.id, request);
}

/**
 * A request with an idempotency key is remembered, so that a late retry does not start it again. So is one with
 * running jobs, to keep their servers.
 */
export function endRequest(pool: PoolState, request: RequestRecord, now: number): void {
  const triggers = request.triggers?.filter(({ runner, until }) => runner && now < until);
  if (request.idempotency || triggers?.length)
    putRequest(pool, { ...request, triggers, ended: true, until: Math.min(request.until, now) });
  else pool.fleet.store.requests.delete(pool.name, request.id);
}

export function expireRequests(pool: PoolState, now: number): void {
  for (const request of pool.requests()) {
    if (request.ended || now < request.until) continue;
    endRequest(pool, request, now);
    pool.event("expired", `request ${request.id} has expired`);
  }
  const ended = pool.requests().filter((request) => request.ended && request.idempotency);
  for (const [index, { id, until }] of ended.entries()) {
    const isCrowdedOut = index < ended.length - REMEMBERED_KEYS;
    if (isCrowdedOut || now - until > KEY_REMEMBERED_MS) pool.fleet.store.requests.delete(pool.name, id);
  }
}
