import type { Def } from "../config/def.ts";
import type { Pool, Rule } from "../config/model.ts";
import { MINUTE } from "../time/units.ts";

/** What the count depends on besides the fleet file and the time. */
export interface Facts {
  /** Oldest first. */
  requests: readonly Request[];
  verdicts: readonly Verdict[];
  /** The last agreed count of a manual `default`. Without one, it follows its rules. */
  agreed?: Agreement;
  /** Takes every proposal as approved, to preview a schedule. */
  approveAll?: boolean;
  /** The measured time from creating a server to its being ready. */
  bootMs?: number;
}

export const NO_FACTS: Facts = { requests: [], verdicts: [] };

/** A rule made at run time. It has a `def` of its own, or puts one of the pool's rules in force. */
export interface Request {
  id: string;
  def?: Def;
  rule?: RuleReference;
  from: number;
  until: number;
  /** When its end was last moved. */
  extendedAt?: number;
  reason?: string;
}

export type RuleReference = Pick<Rule, "key" | "label">;

/** A person's answer to a proposal. */
export interface Verdict {
  subject: string;
  approved: boolean;
  until: number;
}

export interface Agreement {
  count: number;
  subject: string;
}

export function isActive(request: Request, at: number): boolean {
  return request.from <= at && at < request.until;
}

/** A reference follows a rule through an edit, unless only its position in a list told it apart. */
export function refersTo(reference: RuleReference | undefined, rule: Rule): boolean {
  if (!reference) return false;
  return reference.key === rule.key || (reference.label === rule.label && !rule.label.includes("#"));
}

const UNMEASURED_BOOT_MS = 3 * MINUTE;

export function leadOf({ lead }: Rule, pool: Pool, facts: Facts): number {
  if (lead !== "auto") return lead ?? 0;
  return facts.bootMs ?? Math.min(pool.runningTimeoutMs, UNMEASURED_BOOT_MS);
}
