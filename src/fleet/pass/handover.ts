// After an import, what the former controller did last is in no journal of ours, and may not show in a listing yet.
import { NEVER } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import type { PoolState } from "../pool.ts";
import type { Turn } from "./call.ts";

/** A fleet's pause has ended. After an import, that is a person's word that the former controller has stopped. */
export function noteResumed(fleet: FleetState, now: number): void {
  const imported = fleet.record?.imported;
  if (imported && !fleet.record?.pause) fleet.update({ imported: { resumedAt: now, ...imported } });
}

/** When a listing shows all that the former controller did. */
export function handedOverAt({ fleet, account }: PoolState): number {
  const imported = fleet.record?.imported;
  return imported && account ? account.visibleAt(imported.resumedAt ?? NEVER) : 0;
}

/** Whether such a listing has been made. If not, it is asked for. */
export function isHandedOver({ pool, account, now }: Turn): boolean {
  const at = handedOverAt(pool);
  if ((account.record.listedAt ?? 0) >= at) return true;
  if (pool.hasReached(at, now)) account.resyncAsked = true;
  return false;
}
