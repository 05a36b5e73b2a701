// What is said about a pool, the same in a notice and in an answer from chat.
import type { Offer } from "../../messages/message.ts";
import type { Ending } from "../../policy/endings.ts";
import { formatDuration } from "../../time/duration.ts";
import { HOUR, iso } from "../../time/units.ts";
import type { Zone } from "../../time/zone.ts";

export const EXTENSION_MS = HOUR;

interface Named {
  fleet: string;
  pool: string;
}

export function fullName({ fleet, pool }: Named): string {
  return `${fleet}/${pool}`;
}

/** People in one channel may be in several zones. */
export function timeIn(zone: Zone, instant: number): string {
  return `${zone.format(instant)} ${zone.name}`;
}

export function readinessOf(ready: number, desired: number | null | undefined): string {
  if (typeof desired !== "number") return `${ready} ready`;
  return ready > desired ? `${ready} ready and ${desired} wanted` : `${ready} of ${desired} ready`;
}

/** An id says which pool is meant, and a Discord button has no room for the pool's name. */
export function offerOf(label: string, verb: string, named: Named, id: string): Offer {
  return { label, command: `${verb} ${named.fleet}/${id}`, cli: `${verb} ${fullName(named)} ${id}` };
}

export function answersTo(named: Named, id: string): Offer[] {
  return [offerOf("Approve", "approve", named, id), offerOf("Reject", "reject", named, id)];
}

export function extensionOf(named: Named, { id, at, of }: Ending): Offer {
  const length = formatDuration(EXTENSION_MS);
  const cli =
    "request" in of
      ? `extend ${fullName(named)} ${of.request.id} ${length}`
      : `scale ${fullName(named)} ${wishOf(of.ask)} --from ${iso(at)} --for ${length}`;
  return { ...offerOf(`Extend by ${length}`, "extend", named, id), cli };
}

function wishOf(ask: { rule: string } | { def: string }): string {
  if ("def" in ask) return ask.def;
  return ask.rule.includes("#") ? `'${ask.rule}'` : ask.rule;
}
