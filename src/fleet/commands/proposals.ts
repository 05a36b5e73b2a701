import * as z from "zod";
import { countAt } from "../../policy/count.ts";
import { proposalsAt } from "../../policy/proposals.ts";
import { quote } from "../../text/words.ts";
import { followCount } from "../pass/review.ts";
import { onPool, type PoolInput, Refusal } from "./refusal.ts";
import { statusOf } from "./status.ts";

export const answerProposal = onPool(
  z.unknown(),
  (pool, _, input: PoolInput & { id: string; approved: boolean }, now) => {
    const { id, approved, actor } = input;
    const facts = pool.facts(now);
    const proposal = proposalsAt(pool.config, facts, now, countAt(pool.config, facts, now)).find(
      (open) => open.id === id,
    );
    if (!proposal) {
      return new Refusal(
        "not-found",
        `${pool.name} has no open proposal ${quote(id)}; it was answered or has lapsed`,
      );
    }
    pool.update(proposal.answer(approved));
    const kind = approved ? "approved" : "rejected";
    pool.event(kind, `proposal ${id} for ${proposal.standing.rule.label} was ${kind}`, actor);
    followCount(pool, now);
    return statusOf(pool, now);
  },
);
