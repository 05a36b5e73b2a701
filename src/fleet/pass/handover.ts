// After an import, what the former controller did last is in no journal of ours, and may not show in a listing yet.
import { NEVER } from "../../time/units.ts";
import type { Account } from "../account.ts";
import type { FleetState } from "../fleet.ts";
import type { Turn } from "./call.ts";

/** A fleet's pause has ended. After an import, that is a person's word that the former controller has stopped. */
export function noteResumed(fleet: FleetState, now: number): void {
  const imported = fleet.record?.imported;
  if (imported && !fleet.record?.pause) fleet.update({ imported: { resumedAt: now, ...imported } });
}

/** When a listing will show all that the former controller did. Undefined once one has. */
export function handoverAt(fleet: FleetState, account: Account | undefined): number | undefined {
  const imported = fleet.record?.imported;
  return account && imported?.awaited.includes(account.key)
    ? account.visibleAt(imported.resumedAt ?? NEVER)
    : undefined;
}

/** After a complete listing of the whole account. */
export function noteListed(fleet: FleetState, account: Account, startedAt: number): void {
  const imported = fleet.record?.imported;
  if (!imported || startedAt < (handoverAt(fleet, account) ?? NEVER)) return;
  fleet.update({ imported: { ...imported, awaited: imported.awaited.filter((key) => key !== account.key) } });
}

/** Whether that listing has been made. If not, it is asked for. */
export function isHandedOver({ pool, account, now }: Turn): boolean {
  const at = handoverAt(pool.fleet, account);
  if (at !== undefined && pool.hasReached(at, now)) account.resyncAsked = true;
  return at === undefined;
}
