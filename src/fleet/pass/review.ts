import { countAt } from "../../policy/count.ts";
import { decide } from "../../policy/decision.ts";
import { proposalsAt } from "../../policy/proposals.ts";
import { nextEdge } from "../../policy/timeline.ts";
import { NEVER } from "../../time/units.ts";
import { owedAfter } from "../owed.ts";
import type { PoolState } from "../pool.ts";
import { accountProblems, type Problem, problemsOf } from "../problems.ts";
import { expireRequests } from "../requests.ts";
import { survey } from "../survey.ts";
import { closeFulfilledIntents } from "./creation.ts";

/** Brings a pool's records up to the present, and writes an event for each change. It makes no call. */
export function review(pool: PoolState, now: number): void {
  closeFulfilledIntents(pool);
  if (pool.record.dropped && pool.isEmpty() && pool.busy.size === 0) {
    pool.event("dropped", "its last server has left, and the pool is forgotten");
    pool.fleet.retire(pool);
    return;
  }
  expireRequests(pool, now);
  if (pool.record.pause && !pool.isPaused(now)) {
    pool.update({ pause: undefined });
    pool.event("resumed", "the pause has ended");
  }
  followCount(pool, now);
  announce(pool, now);
  pool.dueAt = Math.min(nextEdge(pool.config, pool.facts(now), now), pool.record.pause?.until ?? NEVER);
}

/** Notes each move of the count. Commands call it too, so that no fall between two passes goes unseen. */
export function followCount(pool: PoolState, now: number): void {
  const facts = pool.facts(now);
  const { desired } = countAt(pool.config, facts, now);
  const before = pool.record.desired;
  const verdicts = facts.verdicts.filter(({ until }) => now < until);
  pool.update({ desired, verdicts, owed: desired === null ? 0 : owedAfter(pool, desired) });
  if (desired === before) return;
  if (before === null || (desired ?? 0) < before) pool.fellAtTick = pool.fleet.tick();
  const change = desired === null ? "" : `wants ${desired}${before === null ? "" : `, was ${before}`}: `;
  pool.event("count", change + decide(pool.config, facts, now).reasons.join("; "));
}

function announce(pool: PoolState, now: number): void {
  const facts = pool.facts(now);
  const surveyed = survey(pool, now, pool.config, facts);
  if (!surveyed || surveyed.missing + surveyed.unconfirmed <= 0) pool.update({ createBackoff: undefined });
  const proposals = proposalsAt(pool.config, facts, now, countAt(pool.config, facts, now));
  const problems = problemsOf(pool, surveyed, now);
  const { announced } = pool.record;
  for (const { id, standing, desired } of proposals) {
    if (!announced.includes(id))
      pool.event("proposal", `${id}: ${standing.rule.label} would make it ${desired}`);
  }
  const known = announced.filter((code) => !code.startsWith("p-"));
  const codes = announceProblems(problems, known, (kind, message) => pool.event(kind, message));
  pool.update({ announced: [...proposals.map(({ id }) => id), ...codes] });

  // Whichever of its pools is reviewed first speaks for the account.
  const { account, fleet } = pool;
  const event = (kind: string, message: string) => fleet.event({ kind, message });
  account?.update({
    announced: announceProblems(accountProblems(account), account.record.announced ?? [], event),
  });
}

/** Writes an event for each problem that has begun or ended, and gives the codes of those that last. */
function announceProblems(
  problems: Problem[],
  known: string[],
  event: (kind: string, message: string) => void,
): string[] {
  const codes = problems.map(({ code }) => code);
  for (const { code, message } of problems) if (!known.includes(code)) event("problem", message);
  for (const code of known) if (!codes.includes(code)) event("resolved", `the ${code} problem is over`);
  return codes;
}
