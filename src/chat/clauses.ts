// `for 2 hours`, `from 9am until tomorrow 6pm`, `because of the launch`: in any order, as the fields of a request.
import { Fault } from "../text/fault.ts";
import { quote, suggest } from "../text/words.ts";
import type { Zone } from "../time/zone.ts";
import { doubtAbout, lengthOf, timeOf } from "./times.ts";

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
  const clauses = split(whole ? text.replace(whole, "") : text).map((part) => clauseOf(part, allowed));
  if (whole) clauses.push(["because", quoted ?? unquoted ?? ""]);
  const swallowed = timingIn(unquoted ?? "", zone, now);
  if (swallowed)
    return new Fault(
      `${quote(swallowed)} may or may not be part of the reason; put it before "because", or the reason in quotes`,
    );

  const body: Record<string, string> = {};
  const start = clauses.flatMap((entry) =>
    entry instanceof Fault || entry[0] !== "from" ? [] : entry[1],
  )[0];
  for (const entry of clauses) {
    if (entry instanceof Fault) return entry;
    const [clause, written] = entry;
    if (!allowed.includes(clause)) return new Fault(`this command takes no "${clause}"`);
    if (!written) return new Fault(`something is missing after "${clause}"`);
    const doubt =
      (clause === "from" || clause === "until") &&
      doubtAbout(written, clause === "until" ? start : undefined, zone, now);
    const value = doubt || fieldOf(clause, written, zone, now);
    if (value instanceof Fault) return value;
    if (FIELDS[clause] in body) return new Fault(`"${clause}" is given twice`);
    body[FIELDS[clause]] = value;
  }
  return body.expire && body.to ? new Fault('give "for" or "until", not both') : body;
}

function split(text: string): string[] {
  return text
    .replace(/[,!]$|(?<![ap]\.m)\.$/i, "")
    .trim()
    .split(BEFORE_KEYWORD)
    .filter(Boolean);
}

/** With no keyword, it has to be a length. */
function clauseOf(text: string, allowed: Clause[]): [Clause, string] | Fault {
  const [word = "", ...words] = text.split(" ");
  const keyword = word.toLowerCase();
  // It starts no clause elsewhere, because of `until Friday at 6pm`.
  if (keyword === "at") return ["from", words.join(" ")];
  if (Object.hasOwn(KEYWORDS, keyword)) return [KEYWORDS[keyword] as Clause, words.join(" ")];
  if (/^\d/.test(text) || !(lengthOf(text) instanceof Fault)) return ["for", text];
  return new Fault(`${quote(word)} is not understood here${suggest(word, allowed)}`);
}

/** The first few words of a reason that would also do as a clause. */
function timingIn(reason: string, zone: Zone, now: number): string | undefined {
  const words = reason.split(/[,;]? /);
  const phrases = words.flatMap((_, start) =>
    [4, 3, 2].map((length) =>
      words
        .slice(start, start + length)
        .join(" ")
        .replace(/[.!?]+$/, ""),
    ),
  );
  return phrases.find((phrase) => {
    const entry = /^[a-z]+ /i.test(phrase) && !/^(an?|one|half) /i.test(phrase) && clauseOf(phrase, []);
    return entry && !(entry instanceof Fault || fieldOf(...entry, zone, now) instanceof Fault);
  });
}

function fieldOf(clause: Clause, written: string, zone: Zone, now: number): string | Fault {
  if (clause === "because") return written;
  if (clause === "from" && /^now$/i.test(written)) return written;
  return clause === "for" ? lengthOf(written) : timeOf(written, zone, now);
}
