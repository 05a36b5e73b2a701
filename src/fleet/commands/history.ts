import { iso } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import { HOLDS } from "../limits.ts";
import type { EventQuery, Revision } from "../store/history.ts";
import type { ApplyAnswer, EventPage, RevisionList, RevisionView } from "../views.ts";
import { apply, type Terms } from "./apply.ts";
import { Refusal } from "./refusal.ts";

export function events({ store }: FleetState, query: EventQuery): EventPage {
  const found = store.history.events({ ...query, limit: query.limit + 1 });
  const page = query.after === undefined ? found.slice(-query.limit) : found.slice(0, query.limit);
  return { events: page.map((event) => ({ ...event, at: iso(event.at) })), more: found.length > page.length };
}

export function revisions({ store }: FleetState, _: object): RevisionList {
  return { revisions: store.history.revisions().map(headingOf) };
}

export function revision(fleet: FleetState, { id }: { id: string }): RevisionView | Refusal {
  const found = findRevision(fleet, id);
  return found instanceof Refusal ? found : { ...headingOf(found), file: JSON.parse(found.document) };
}

/** Applies an earlier revision's file as a new revision, so every check of an apply holds for it too. */
export async function rollback(
  fleet: FleetState,
  input: Terms & { id: string },
): Promise<ApplyAnswer | Refusal> {
  const found = findRevision(fleet, input.id);
  if (found instanceof Refusal) return found;
  const file = new TextEncoder().encode(found.document);
  return apply(fleet, { ...input, fleet: fleet.name, file, rollsBackTo: found.number });
}

function findRevision({ store, name }: FleetState, id: string): Revision | Refusal {
  const found = /^\d{1,15}$/.test(id) && store.history.revision(Number(id));
  if (found) return found;
  const kept = store.history.revisions().map(({ number }) => number);
  const has = kept.length > 1 ? `revisions ${kept[0]} to ${kept.at(-1)}` : `revision ${kept[0]}`;
  return new Refusal("not-found", `${name} has only ${has}; the last ${HOLDS.revisions} are kept`);
}

function headingOf({ number, applied_at, actor }: Omit<Revision, "document">) {
  return { revision: number, applied_at: iso(applied_at), actor };
}
