// `for 2 hours`, `from 9am until tomorrow 6pm`, `because of the launch`: in any order, as the fields of a request.
import { Fault } from "../text/fault.ts";
import { quote, suggest } from "../text/words.ts";
import { parseDuration } from "../time/duration.ts";
import { parseEdge } from "../time/edge.ts";
import { DAY, iso } from "../time/units.ts";
import type { Zone } from "../time/zone.ts";

export type Clause = "for" | "until" | "from" | "because";

const KEYWORDS: Record<string, Clause> = {
  for: "for",
  by: "for",
  until: "until",
  till: "until",
  to: "until",
  from: "from",
};
const FIELDS = { for: "expire", until: "to", from: "from", because: "reason" } as const;
const BEFORE_KEYWORD = new RegExp(`,? (?=(?:${Object.keys(KEYWORDS).join("|")})(?: |$))`, "i");
/** A reason may hold keywords, so it is taken out first. Without quotes it runs to the end. */
const REASON = /(?:^| )(?:(?:because |for )?(["'])(.*)\1(?= |$)|because(?: (.*)|$))/i;

export function clausesOf(text: string, allowed: Clause[], zone: Zone, now: number) {
  if (allowed.length === 0 && text) return new Fault(`${quote(text)} is more than this command takes`);
  const [whole, , quoted, unquoted] = REASON.exec(text) ?? [];
  const others = (whole ? text.replace(whole, "") : text).replace(/[,!]$|(?<![ap]\.m)\.$/i, "").trim();
  const clauses = others ? others.split(BEFORE_KEYWORD).map(clauseOf) : [];
  if (whole) clauses.push(["because", quoted ?? unquoted ?? ""]);

  const body: Record<string, string> = {};
  for (const entry of clauses) {
    if (entry instanceof Fault) return entry;
    const [clause, written] = entry;
    if (!allowed.includes(clause)) return new Fault(`this command takes no "${clause}"`);
    if (!written) return new Fault(`something is missing after "${clause}"`);
    const value =
      clause === "because"
        ? written
        : clause === "for"
          ? lengthOf(written)
          : timeOf(written, clause, zone, now);
    if (value instanceof Fault) return value;
    if (FIELDS[clause] in body) return new Fault(`"${clause}" is given twice`);
    body[FIELDS[clause]] = value;
  }
  return body.expire && body.to ? new Fault('give "for" or "until", not both') : body;
}

/** With no keyword, it has to be a length. */
function clauseOf(text: string): [Clause, string] | Fault {
  const [word = "", ...words] = text.split(" ");
  const keyword = word.toLowerCase();
  if (Object.hasOwn(KEYWORDS, keyword)) return [KEYWORDS[keyword] as Clause, words.join(" ")];
  if (/^\d/.test(text) || !(lengthOf(text) instanceof Fault)) return ["for", text];
  return new Fault(`${quote(word)} is not understood here${suggest(word, Object.keys(FIELDS))}`);
}

function lengthOf(written: string): string | Fault {
  const length = written.replace(/^half an hour$/i, "30m").replace(/^(an?|one) /i, "1 ");
  const ms = parseDuration(length);
  if (!(ms instanceof Fault)) return length;
  return /^\d/.test(length) ? ms : new Fault(`${ms.cause}; a reason goes after "because"`);
}

function timeOf(written: string, clause: Clause, zone: Zone, now: number): string | Fault {
  const dateOf = (day: string) =>
    iso(zone.toWall(now) + (day.toLowerCase() === "tomorrow" ? DAY : 0)).slice(0, 10);
  const time = written
    .replace(/ at /i, " ")
    .replace(/\bnoon\b/i, "12:00")
    .replace(/\bmidnight\b/i, "24:00")
    .replace(/^(.+) (today|tomorrow)$/i, "$2 $1")
    .replace(/^(today|tomorrow)\b/i, dateOf);
  const edge = clause === "from" && /^now$/i.test(time) ? undefined : parseEdge(time);
  return edge instanceof Fault ? edge : time;
}
