// What follows /scale, on every platform and behind every button.
import { parseDef } from "../config/def.ts";
import type { Deed } from "../fleet/commands/deeds.ts";
import { Fault } from "../text/fault.ts";
import { quote, tidy } from "../text/words.ts";
import type { Zone } from "../time/zone.ts";
import { type Clause, clausesOf } from "./clauses.ts";

export const VERBS = [
  "status",
  "why",
  "extend",
  "cancel",
  "pause",
  "resume",
  "approve",
  "reject",
  "help",
] as const;
export type Verb = (typeof VERBS)[number] | "request";

/** A command, read as far as can be without knowing its pool. */
export interface Sentence {
  verb: Verb;
  /** Set where the target is `fleet/` and a name, or `fleet/` alone. */
  fleet?: string;
  /** The name of a pool or a fleet, or an id. */
  name?: string;
  rest: string;
  /** It has a question mark that is no part of a reason. */
  isAsked: boolean;
}

const SYNONYMS = new Map([
  ["", "help"],
  ["list", "status"],
  ["unpause", "resume"],
]);

const LONGEST_COMMAND = 1_000;

export function sentenceOf(typed: string): Sentence | Fault {
  if (typed.length > LONGEST_COMMAND) return new Fault(`the command is over ${LONGEST_COMMAND} characters`);
  const text = tidy(typed.replace(/\p{Cf}/gu, ""))
    .replace(/[“”„«»]/g, '"')
    .replace(/[‘’‚]/g, "'")
    // What comes along when a command is copied from a message.
    .replace(/^([`*_]+)(.*)\1$/, "$2")
    .replace(/^\/scale( |$)/i, "")
    .replace(/^([\w./-]+?) ?(?:=|-?>|→) ?(?=\d)/, "$1 ");
  const words = text.split(" ").filter(Boolean);
  const first = bare(words[0] ?? "").toLowerCase();
  const verb = VERBS.find((known) => known === (SYNONYMS.get(first) ?? first));
  const [target, ...others] = verb ? words.slice(1) : words;
  const [, fleet, name] = /^(?:([^/]+)\/)?(.*)$/.exec(bare(target ?? "")) ?? [];
  const rest = others.join(" ");
  const isAsked = text.replace(/\bbecause\b.*|"[^"]*"/gi, "").includes("?");
  return { verb: verb ?? (rest ? "request" : "why"), fleet, name: name || undefined, rest, isAsked };
}

/** Without the quotes and punctuation around it. */
function bare(word: string): string {
  return word.replace(/^["'`*_]+|["'`*_?!.,:]+$/g, "");
}

const WISH =
  /^(?:to )?([+-]? ?\d+(?:\.\d+)? ?%?|["'`]?[a-z][\w.-]*["'`]?(?: #\d+)?)(?: servers?)?(?:,? please)?(?:[,.]? (.*)|[.!]?)$/i;
/** Each could mean a count or a difference, and the wrong guess removes servers. */
const UNCLEAR_COUNT = /^(?:- |to [+-] ?|(?:up|down) (?:to |by )?)(\d+)(?![\w:]| (?:sec|min|h|day|week))/i;
const ID = /^["'`]?([rpe]-[a-z\d]+|all)["'`.]?(?: (.*))?$/i;

const CLAUSES: Record<Deed["verb"], Clause[]> = {
  request: ["for", "until", "from", "because"],
  extend: ["for", "until"],
  pause: ["for", "until", "because"],
  cancel: [],
  approve: [],
  reject: [],
  resume: [],
};

/** The rest of a command that changes something. Times are those of `zone`. */
export function deedOf(
  verb: Deed["verb"],
  rest: string,
  zone: Zone,
  now: number,
): Omit<Deed, "pool"> | Fault {
  if (verb === "request") {
    const [, unclear] = UNCLEAR_COUNT.exec(rest) ?? [];
    if (unclear)
      return new Fault(`write ${unclear} for that many, +${unclear} for more, or -${unclear} for fewer`);
    const [, wish, after = ""] = WISH.exec(rest) ?? [];
    if (!wish)
      return new Fault(`${quote(rest)} does not start with a count, such as 5, +2 or 150%, or a rule's name`);
    const isRule = /^["'`]?[a-z]/i.test(wish);
    const def = isRule ? undefined : parseDef(wish);
    const body = def instanceof Fault ? def : clausesOf(after, CLAUSES.request, zone, now);
    return body instanceof Fault
      ? body
      : { verb, body: { ...body, def: def && wish, rule: isRule ? bare(wish) : undefined } };
  }
  const takesId = verb !== "pause" && verb !== "resume";
  const [, id, after = id ? "" : rest] = (takesId && ID.exec(rest)) || [];
  if (id?.toLowerCase() === "all" && verb !== "cancel") return new Fault(`${verb} takes one id at a time`);
  const body = clausesOf(after, CLAUSES[verb], zone, now);
  return body instanceof Fault ? body : { verb, id: id?.toLowerCase(), body };
}
