// What several routes take.
import { type Grant, poolsIn } from "../access/grant.ts";
import { flag, text } from "../config/fields.ts";

export const FLEET = "/v1/fleets/{fleet}";
export const POOL = `${FLEET}/pools/{pool}`;

export const pool = text.optional().describe("Only the pool of this name");
export const dry_run = flag.optional().describe("Say what would change, and change nothing");

/** The pools to show: those asked for that the token covers. Undefined is all. */
export function shownPools(grant: Grant, fleet: string, asked?: string): string[] | undefined {
  const covered = poolsIn(grant, fleet);
  return asked === undefined ? covered : [asked].filter((name) => covered?.includes(name) ?? true);
}
