// What chat needs on top of the API's commands: who may act, each command only once, and a follow-up.
import type { ChatRole, Platform } from "../../config/chat.ts";
import { countAt } from "../../policy/count.ts";
import { type Ending, endingsAt } from "../../policy/endings.ts";
import { proposalsAt } from "../../policy/proposals.ts";
import { listed, quote } from "../../text/words.ts";
import { formatDuration, LONGEST_DURATION_MS } from "../../time/duration.ts";
import { iso } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import { follow } from "../notices/follow-ups.ts";
import { EXTENSION_MS } from "../notices/wording.ts";
import type { PoolState } from "../pool.ts";
import type { FollowUpRecord, ReplyAddress } from "../store/records.ts";
import type { FleetStatus, PoolStatus, RequestAnswer } from "../views.ts";
import { pause, pauseFleet, resume, resumeFleet } from "./pause.ts";
import { answerProposal } from "./proposals.ts";
import { findPool, Refusal } from "./refusal.ts";
import { cancel, extend, request } from "./requests.ts";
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
  const found = id
    ? all.filter((pool) => OPEN[id.slice(0, 2)]?.(pool, now).some((open) => open.id === id))
    : named;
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

const requests = (pool: PoolState, now: number) => pool.openRequests(now);
const endings = (pool: PoolState, now: number) => endingsAt(pool.config, pool.facts(now), now).endings;
function proposals(pool: PoolState, now: number) {
  const facts = pool.facts(now);
  return proposalsAt(pool.config, facts, now, countAt(pool.config, facts, now));
}

/** By how their ids start. */
const OPEN: Record<string, (pool: PoolState, now: number) => { id: string }[]> = {
  "r-": requests,
  "p-": proposals,
  "e-": endings,
};

export interface Deed {
  verb: "request" | "extend" | "cancel" | "approve" | "reject" | "pause" | "resume";
  /** Without one, the fleet. */
  pool?: string;
  /** Without one, the only one that is open. `cancel` also takes `all`. */
  id?: string;
  body: Record<string, string | undefined>;
}

export interface Act {
  asker: Asker;
  actor: string;
  /** The same for a replay of the command, and for no other. */
  receipt: string;
  address?: ReplyAddress;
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

export function act(fleet: FleetState, { asker, actor, receipt, address, deed }: Act): Done | Refusal {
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
      const after = (deed.verb === "pause" ? pauseFleet : resumeFleet)(fleet, { actor, body: deed.body });
      return after instanceof Refusal ? after : { fleet: { fleet: after.fleet, pause: after.pause } };
    }
    const pool = findPool(fleet, { pool: deed.pool });
    if (pool instanceof Refusal) return pool;
    const before = countAt(pool.config, pool.facts(now), now).desired;
    const done = perform(pool, deed, actor, now);
    if (done instanceof Refusal) return done;
    return { ...done, before, ...aftermath(pool, deed, done.request, { platform: asker.platform, address }) };
  });
}

function aftermath(
  pool: PoolState,
  { verb }: Deed,
  request: RequestAnswer | undefined,
  to: Pick<FollowUpRecord, "platform" | "address">,
) {
  // The clock may have moved on, and a request that has just started would look like a booking.
  const now = pool.fleet.ports.clock.now();
  const status = statusOf(pool, now);
  const since = Math.max(now, verb === "request" && request ? Date.parse(request.from) : 0);
  const isBooked = since > now;
  const isMoving = status.state === "scaling" || status.state === "stuck";
  const isAwaited = isBooked || (isMoving && verb !== "extend" && verb !== "reject");
  const isFollowed = isAwaited && follow(pool, { ...to, since, booking: isBooked ? request?.id : undefined });
  return { status, isBooked, isFollowed };
}

type Performed = { ids: string[]; request?: RequestAnswer } | Refusal;

function perform(pool: PoolState, { verb, id, body }: Deed, actor: string, now: number): Performed {
  const { fleet } = pool;
  const on = { pool: pool.name, actor, body };
  const about = (ids: string[], ...answers: unknown[]): Performed =>
    answers.find((answer) => answer instanceof Refusal) ?? { ids };
  switch (verb) {
    case "request":
      return ofRequest(request(fleet, on));
    case "pause":
      return about([], pause(fleet, on));
    case "resume":
      return pool.pause(now)
        ? about([], resume(fleet, on))
        : new Refusal("conflict", `${pool.name} is not paused`);
    case "extend":
      return prolong(pool, id, on, now);
    case "cancel": {
      const ids = choose(pool, "request", requests(pool, now), id);
      return ids instanceof Refusal
        ? ids
        : about(ids, ...ids.map((each) => cancel(fleet, { ...on, id: each })));
    }
    default: {
      const ids = choose(pool, "proposal", proposals(pool, now), id);
      if (ids instanceof Refusal) return ids;
      return about(ids, answerProposal(fleet, { ...on, id: ids[0] ?? "", approved: verb === "approve" }));
    }
  }
}

/** A window that is about to close is extended by a request that starts as it does. */
function prolong(
  pool: PoolState,
  id: string | undefined,
  on: { pool: string; actor: string; body: Deed["body"] },
  now: number,
): Performed {
  const body = on.body.to || on.body.expire ? on.body : { expire: formatDuration(EXTENSION_MS) };
  const open = requests(pool, now);
  const isMeant = (each: Ending) => (id ? each.id === id : open.length === 0);
  const ending = endings(pool, now).find(isMeant);
  if (ending && "ask" in ending.of) {
    const reason = `extends ${ending.of.rule.label}`;
    return ofRequest(
      request(pool.fleet, { ...on, body: { ...body, ...ending.of.ask, from: iso(ending.at), reason } }),
    );
  }
  const ids = choose(pool, "request", open, ending && "request" in ending.of ? ending.of.request.id : id);
  return ids instanceof Refusal ? ids : ofRequest(extend(pool.fleet, { ...on, body, id: ids[0] ?? "" }));
}

function ofRequest(answer: RequestAnswer | Refusal): Performed {
  return answer instanceof Refusal ? answer : { ids: [answer.id], request: answer };
}

function choose({ name }: PoolState, noun: string, open: { id: string }[], id?: string): string[] | Refusal {
  const ids = open.map((each) => each.id).filter((each) => !id || id === "all" || each === id);
  if (ids.length === 0)
    return new Refusal(
      "not-found",
      `${name} has no open ${noun}${id && id !== "all" ? ` ${quote(id)}` : ""}`,
    );
  if (ids.length === 1 || id === "all") return ids;
  return new Refusal(
    "conflict",
    `${name} has several open ${noun}s; add one of ${listed(ids)} after its name`,
  );
}
