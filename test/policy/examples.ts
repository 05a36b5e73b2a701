import { Ask, admit } from "../../src/policy/admission.ts";
import { decide } from "../../src/policy/decision.ts";
import { NO_FACTS } from "../../src/policy/facts.ts";

/** `04 08:00` is Monday 4 January 2027, at 08:00 UTC. */
export const at = (dayAndTime) => Date.parse(`2027-01-${dayAndTime.replace(" ", "T")}Z`);

export const TWO = "default: { def: 2, mode: auto }";
export const WORK = "from: Mon-Fri 08:00, to: 18:00";

export const desiredAt = (pool, facts, ...times) =>
  times.map((time) => decide(pool, facts, at(time)).desired);

/** The facts once these requests are made at `time`. */
export function asking(pool, time, ...asks) {
  const facts = { ...NO_FACTS, requests: [] };
  for (const [index, ask] of asks.entries()) {
    const request = admit(pool, facts, Ask.parse(ask), `r${index + 1}`, at(time));
    if (request.cause) throw new Error(request.cause);
    facts.requests.push(request);
  }
  return facts;
}
