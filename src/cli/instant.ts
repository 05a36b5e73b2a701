import { Fault } from "../text/fault.ts";
import { instantOf, parseDate, type Side } from "../time/edge.ts";
import type { Zone } from "../time/zone.ts";
import { BadInput } from "./failure.ts";

/** Reads a flag such as `--at`. Without an offset it is a wall time, and so differs by each pool's zone. */
export function instantFlag(flag: string, written: string | undefined, side: Side): (zone: Zone) => number {
  const now = Date.now();
  if (written === undefined || written.toLowerCase() === "now") return () => now;
  const date = parseDate(written);
  if (date instanceof Fault) throw new BadInput(`${flag}: ${date.cause}`);
  return (zone) => instantOf(date, side, zone);
}
