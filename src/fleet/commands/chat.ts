// What chat needs on top of the API's commands: who may act, each command only once, and a follow-up.
import type { ChatRole, Platform } from "../../config/chat.ts";
import { countAt } from "../../policy/count.ts";
import { LONGEST_DURATION_MS } from "../../time/duration.ts";
import type { FleetState } from "../fleet.ts";
import { follow } from "../notices/follow-ups.ts";
import type { PoolState } from "../pool.ts";
import type { FollowUpRecord, ReplyAddress } from "../store/records.ts";
import type { FleetStatus, PoolStatus, RequestAnswer } from "../views.ts";
import { type Deed, isOpen, perform, performOnFleet } from "./deeds.ts";
import { findPool, Refusal } from "./refusal.ts";
import { statusOf } from "./status.ts";

export interface Asker {
  platform: Platform;
  team: string;
  user: string;
}

export interface Sighting {
  /** That of the first pool, for what is said of the whole fleet. */
  zone?: string;
  /** The pools that have the word as their name, or as the id of something open. */
  pools: { pool: string; zone: string; id?: string }[];
  /** Where there is none, the names of all. */
  names: string[];
}

export function lookUp(
  fleet: FleetState,
  { asker, word }: { asker: Asker; word?: string },
): Sighting | Refusal {
  if (!roleOf(fleet, asker)) return new Refusal("forbidden", "the fleet file does not name this user");
  const all = [...fleet.pools.values()];
  const zone = all[0]?.config.zone.name;
  if (word === undefined) return { zone, pools: [], names: [] };
  const now = fleet.ports.clock.now();
  const lower = word.toLowerCase();
  const named = all.filter(({ name }) => name.toLowerCase() === lower);
  const id = named.length === 0 ? lower : undefined;
  const found = id ? all.filter((pool) => isOpen(pool, id, now)) : named;
  const pools = found.map(({ name, config }) => ({ pool: name, zone: config.zone.name, id }));
  return { zone, pools, names: found.length > 0 ? [] : all.map(({ name }) => name) };
}

function roleOf({ current }: FleetState, { platform, team, user }: Asker): ChatRole | undefined {
  const roles = current?.config.teams.map(
    (each) => each.platform === platform && each.id === team && each.users.get(user),
  );
  // A team can be listed twice, and then the lesser role holds.
  return (["viewer", "operator"] as const).find((role) => roles?.includes(role));
}

export interface Act {
  asker: Asker;
  actor: string;
  /** The same for a replay of the command, and for no other. */
  receipt: string;
  address?: ReplyAddress;
  place?: string;
  deed: Deed;
}

export type Done =
  | { fleet: Pick<FleetStatus, "fleet" | "pause"> }
  | {
      status: PoolStatus;
      before: number | null;
      ids: string[];
      request?: RequestAnswer;
      isBooked: boolean;
      isFollowed: boolean;
    };

export function act(fleet: FleetState, { asker, actor, receipt, address, place, deed }: Act): Done | Refusal {
  const role = roleOf(fleet, asker);
  if (role !== "operator") return new Refusal("forbidden", `this takes the role operator in ${fleet.name}`);
  const now = fleet.ports.clock.now();
  const { store } = fleet;
  if (store.receipts.timeOf(receipt, now) !== undefined)
    return new Refusal("stale", "this very command has been handled already");

  return store.transaction(() => {
    // Also for a refusal, whose replay might find things changed and go through.
    store.receipts.add(receipt, now, now + LONGEST_DURATION_MS);
    if (deed.pool === undefined) {
      const after = performOnFleet(fleet, deed, actor, now);
      return after instanceof Refusal ? after : { fleet: { fleet: after.fleet, pause: after.pause } };
    }
    const pool = findPool(fleet, { pool: deed.pool });
    if (pool instanceof Refusal) return pool;
    const before = countAt(pool.config, pool.facts(now), now).desired;
    const done = perform(pool, deed, actor, now);
    if (done instanceof Refusal) return done;
    return {
      ...done,
      before,
      ...aftermath(pool, deed, done.request, { platform: asker.platform, address, place }),
    };
  });
}

function aftermath(
  pool: PoolState,
  { verb }: Deed,
  request: RequestAnswer | undefined,
  to: Pick<FollowUpRecord, "platform" | "address" | "place">,
) {
  // The clock may have moved on, and a request that has just started would look like a booking.
  const now = pool.fleet.ports.clock.now();
  const status = statusOf(pool, now);
  const since = Math.max(now, verb === "request" && request ? Date.parse(request.from) : 0);
  const isBooked = since > now;
  const isMoving = status.state === "scaling" || status.state === "stuck";
  const isAwaited = isBooked || (isMoving && verb !== "extend" && verb !== "reject");
  const booked = isBooked ? request : undefined;
  const isFollowed =
    isAwaited && follow(pool, { ...to, since, booking: booked?.id, desired: (booked ?? status).desired });
  return { status, isBooked, isFollowed };
}
