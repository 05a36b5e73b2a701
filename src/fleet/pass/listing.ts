// When to list an account's servers, and the paging. What a finished listing means is in inventory.ts.

import { OWNERSHIP } from "../../providers/labels.ts";
import type { CloudServer, Failure, Page } from "../../providers/provider.ts";
import { MINUTE, NEVER, SECOND } from "../../time/units.ts";
import type { Account } from "../account.ts";
import { backOff } from "../backoff.ts";
import type { FleetState } from "../fleet.ts";
import { HOLDS } from "../limits.ts";
import type { PoolState } from "../pool.ts";
import { type Call, call } from "./call.ts";
import { noteListed } from "./handover.ts";
import { takeInventory } from "./inventory.ts";

/** A little over the watchdog's minute, so that the two do not each make a listing. */
const RESYNC_MS = 65 * SECOND;
/** Keeps routine listings of a large fleet to a sixth of Hetzner's rate limit. */
const RESYNC_MS_PER_PAGE = 6 * SECOND;
/** How long other calls may keep a routine listing waiting. */
const RESYNC_PATIENCE_MS = 30 * SECOND;
/** Past this, a listing of the whole fleet would be too old for a removal soon after it ends. */
const QUICK_LISTING_MS = 10 * SECOND;
const LONGEST_LISTING_MS = 10 * MINUTE;
const MOST_PAGES = 1_000;
const LIST_RETRY = { firstMs: SECOND, longestMs: 2 * MINUTE };

export interface Listing {
  /** The one pool that it covers. Without one, it covers the fleet. */
  pool?: PoolState;
  startedAt: number;
  tick: number;
  servers: Map<string, CloudServer>;
  pages: number;
  cursor?: string;
  total?: number;
  /** A deletion moved servers from a page not yet read onto one already read. */
  shifted: boolean;
  inFlight: boolean;
}

export function pagesOf(account: Account, pools: Iterable<PoolState>): number {
  let servers = 0;
  for (const pool of pools) servers += pool.fleet.store.servers.in(pool.name).size;
  return Math.max(1, Math.ceil(servers / account.provider.traits.batch.page));
}

function resyncIntervalOf(account: Account): number {
  return Math.max(RESYNC_MS, pagesOf(account, account.pools) * RESYNC_MS_PER_PAGE);
}

function resyncAt(account: Account): number {
  const { listedAt } = account.record;
  if (listedAt === undefined) return 0;
  const asked = (pagesOf(account, account.pools) - 1) * RESYNC_MS_PER_PAGE;
  return listedAt + (account.resyncAsked ? asked : resyncIntervalOf(account));
}

/** Creating may trust a recent inventory plus the journal, so a request need not wait for a listing. */
export function hasRecentInventory(account: Account, now: number): boolean {
  const { listedAt } = account.record;
  return (
    listedAt !== undefined && (now - listedAt < 5 * MINUTE || now - listedAt < 3 * resyncIntervalOf(account))
  );
}

/** When the account next has a page to ask for. */
export function listingDueAt(account: Account): number {
  if (account.listing?.inFlight) return NEVER;
  const wantedAt = account.listing || account.awaitingListing.size > 0 ? 0 : resyncAt(account);
  return Math.max(wantedAt, account.record.listBackoff?.until ?? 0);
}

/** Whether the listing goes ahead of the pools' own calls. A routine one lets them go first, for a while. */
export function isListingUrgent(account: Account, now: number): boolean {
  if (account.listing || account.awaitingListing.size > 0) return true;
  return now - (account.record.listedAt ?? 0) >= resyncIntervalOf(account) + RESYNC_PATIENCE_MS;
}

export function nextPage(fleet: FleetState, account: Account, now: number): Call {
  const isAlive = account.listing && now - account.listing.startedAt < LONGEST_LISTING_MS;
  const listing = (isAlive && account.listing) || begin(fleet, account, now);
  const labels = {
    [OWNERSHIP.fleet]: fleet.name,
    ...(listing.pool && { [OWNERSHIP.pool]: listing.pool.name }),
  };
  const giveUp = (failure: Failure, at: number) => {
    account.listing = undefined;
    account.update({ listBackoff: backOff(account.record.listBackoff, failure, at, LIST_RETRY) });
    for (const pool of account.pools) pool.touch();
  };
  return call({
    kind: "read",
    before() {
      if (listing.pages === 0 && !listing.pool) account.resyncAsked = false;
      account.listing = listing;
      listing.inFlight = true;
    },
    send: () => account.provider.list(labels, listing.cursor),
    after() {
      listing.inFlight = false;
    },
    succeeded(page, at) {
      add(listing, page);
      if (listing.cursor === undefined) finish(fleet, account, listing, at);
      else if (listing.pages >= MOST_PAGES || listing.servers.size > 2 * HOLDS.servers)
        giveUp({ kind: "invalid", message: "the listing does not end" }, at);
    },
    failed(failure, at) {
      if (failure.kind !== "throttled") giveUp(failure, at);
      else if (listing.pages === 0) account.listing = undefined;
    },
  });
}

/** Lists the whole fleet where that is due or no dearer, and otherwise the pool that has waited longest. */
function begin(fleet: FleetState, account: Account, now: number): Listing {
  const waiting = [...account.awaitingListing];
  const pagesApart = waiting.reduce((sum, pool) => sum + pagesOf(account, [pool]), 0);
  const isCheaper =
    account.fleetListingMs < QUICK_LISTING_MS && pagesOf(account, account.pools) <= pagesApart;
  const pool = isCheaper || resyncAt(account) <= now ? undefined : waiting[0];
  return {
    pool,
    startedAt: now,
    tick: fleet.tick(),
    servers: new Map(),
    pages: 0,
    shifted: false,
    inFlight: false,
  };
}

function add(listing: Listing, { servers, next, total }: Page): void {
  for (const server of servers) listing.servers.set(server.id, server);
  const shrank = total !== undefined && total < (listing.total ?? 0);
  const fellShort = next === undefined && listing.servers.size < (total ?? 0);
  listing.shifted ||= shrank || fellShort;
  listing.pages++;
  listing.cursor = next;
  listing.total = total;
}

function finish(fleet: FleetState, account: Account, listing: Listing, now: number): void {
  account.listing = undefined;
  takeInventory(fleet, account, listing, now);
  if (listing.shifted) {
    const failure = { kind: "unknown", message: "its pages shifted while they were read" } as const;
    account.update({ listBackoff: backOff(account.record.listBackoff, failure, now, LIST_RETRY) });
    return;
  }
  // A fleet listing that takes longer than the interval must still leave room for other listings.
  const listedAt = Math.max(listing.startedAt, now - QUICK_LISTING_MS);
  if (!listing.pool) {
    account.fleetListingMs = now - listing.startedAt;
    noteListed(fleet, account, listing.startedAt);
  }
  account.update({ listBackoff: undefined, ...(!listing.pool && { listedAt }) });
}
