// The API's commands as people give them in chat: without ids where there is no doubt, and with less at stake in a slip.
import { endOf } from "../../policy/admission.ts";
import { countAt } from "../../policy/count.ts";
import { endingsAt } from "../../policy/endings.ts";
import { proposalsAt } from "../../policy/proposals.ts";
import { listed, quote } from "../../text/words.ts";
import { formatDuration } from "../../time/duration.ts";
import { iso, NEVER } from "../../time/units.ts";
import { UTC, type Zone } from "../../time/zone.ts";
import type { FleetState } from "../fleet.ts";
import { EXTENSION_MS } from "../notices/wording.ts";
import { pauseAt } from "../pause.ts";
import type { PoolState } from "../pool.ts";
import type { FleetStatus, RequestAnswer } from "../views.ts";
import { Pause, pause, pauseFleet, resume, resumeFleet } from "./pause.ts";
import { answerProposal } from "./proposals.ts";
import { Refusal } from "./refusal.ts";
import { cancel, extend, request } from "./requests.ts";

export interface Deed {
  verb: "request" | "extend" | "cancel" | "approve" | "reject" | "pause" | "resume";
  /** Without one, the fleet. */
  pool?: string;
  /** Without one, the only one that is open. `cancel` also takes `all`. */
  id?: string;
  body: Record<string, string | undefined>;
}

type Performed = { ids: string[]; request?: RequestAnswer } | Refusal;
type On = { pool: string; actor: string; body: Deed["body"] };

export function perform(pool: PoolState, { verb, id, body }: Deed, actor: string, now: number): Performed {
  const { fleet } = pool;
  const on = { pool: pool.name, actor, body };
  const about = (ids: string[], ...answers: unknown[]): Performed =>
    answers.find((answer) => answer instanceof Refusal) ?? { ids };
  switch (verb) {
    case "request":
      return ofRequest(request(fleet, on));
    case "pause":
      return about([], shortening(pool, body, pool.config.zone, now) ?? pause(fleet, on));
    case "resume":
      return about([], unpaused(pool, now) ?? resume(fleet, on));
    case "extend":
      return prolong(pool, id, on, now);
    case "cancel": {
      const ids = choose(pool, "request", requestsOf(pool, now), id);
      return ids instanceof Refusal
        ? ids
        : about(ids, ...ids.map((each) => cancel(fleet, { ...on, id: each })));
    }
    default: {
      const ids = choose(pool, "proposal", proposalsOf(pool, now), id);
      if (ids instanceof Refusal) return ids;
      return about(ids, answerProposal(fleet, { ...on, id: ids[0] ?? "", approved: verb === "approve" }));
    }
  }
}

export function performOnFleet(
  fleet: FleetState,
  { verb, body }: Deed,
  actor: string,
  now: number,
): FleetStatus | Refusal {
  const zone = fleet.poolsNamed()[0]?.config.zone ?? UTC;
  if (verb === "pause") return shortening(fleet, body, zone, now) ?? pauseFleet(fleet, { actor, body });
  return unpaused(fleet, now) ?? resumeFleet(fleet, { actor, body });
}

/** A colleague's short pause must not end a freeze. */
function shortening(
  holder: PoolState | FleetState,
  body: Deed["body"],
  zone: Zone,
  now: number,
): Refusal | undefined {
  const standing = pauseAt(now, holder.record?.pause);
  const until = endOf(Pause.safeParse(body).data ?? {}, zone, now, now);
  if (!standing || typeof until !== "number" || until >= (standing.until ?? NEVER)) return undefined;
  const { actor, reason } = standing;
  return new Refusal(
    "conflict",
    `${actor} has paused ${holder.name} for longer${reason ? ` (${quote(reason)})` : ""}; resume it first`,
  );
}

function unpaused(holder: PoolState | FleetState, now: number): Refusal | undefined {
  if (pauseAt(now, holder.record?.pause)) return undefined;
  const fleet = "fleet" in holder && holder.pause(now) && holder.fleet.name;
  return new Refusal(
    "conflict",
    fleet ? `the whole fleet is paused; write resume ${fleet}/` : `${holder.name} is not paused`,
  );
}

/** A window that is about to close is extended by a request that starts as it does. */
function prolong(pool: PoolState, id: string | undefined, on: On, now: number): Performed {
  const body = on.body.to || on.body.expire ? on.body : { expire: formatDuration(EXTENSION_MS) };
  const open = requestsOf(pool, now);
  const ending = endingsOf(pool, now).find((each) => (id ? each.id === id : open.length === 0));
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

interface Open {
  id: string;
  words: string;
}

function choose({ name }: PoolState, noun: string, open: Open[], id?: string): string[] | Refusal {
  const named = id === "all" ? undefined : id;
  const chosen = open.filter((each) => !named || each.id === named);
  if (chosen.length === 0)
    return new Refusal("not-found", `${name} has no open ${noun}${named ? ` ${quote(named)}` : ""}`);
  if (chosen.length === 1 || id === "all") return chosen.map((each) => each.id);
  const choices = chosen.map((each) => `${each.id} (${each.words})`);
  return new Refusal(
    "conflict",
    `${name} has several open ${noun}s; after its name, add one of ${listed(choices)}`,
  );
}

function requestsOf(pool: PoolState, now: number): Open[] {
  return pool
    .openRequests(now)
    .map(({ id, def, rule, actor }) => ({ id, words: `${def?.text ?? rule?.label} by ${actor}` }));
}

function proposalsOf(pool: PoolState, now: number): Open[] {
  const facts = pool.facts(now);
  const proposals = proposalsAt(pool.config, facts, now, countAt(pool.config, facts, now));
  return proposals.map(({ id, desired }) => ({ id, words: `makes it ${desired}` }));
}

function endingsOf(pool: PoolState, now: number) {
  return endingsAt(pool.config, pool.facts(now), now).endings;
}

/** By how their ids start. */
const OPEN: Record<string, (pool: PoolState, now: number) => { id: string }[]> = {
  "r-": requestsOf,
  "p-": proposalsOf,
  "e-": endingsOf,
};

export function isOpen(pool: PoolState, id: string, now: number): boolean {
  return OPEN[id.slice(0, 2)]?.(pool, now).some((open) => open.id === id) ?? false;
}
