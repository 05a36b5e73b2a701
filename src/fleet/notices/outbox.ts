// Notices wait here, stored with the change that they tell of, until the courier has delivered them.
import type { Channel, Topic } from "../../config/channel.ts";
import { DAY } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import { HOLDS } from "../limits.ts";
import type { DestinationRecord, NoticeRecord } from "../store/records.ts";
import { ALL } from "../store/store.ts";

export type Notice = Omit<NoticeRecord, "at" | "tick" | "until"> & { until?: number };

export function channelsOf({ current }: FleetState): Channel[] {
  return current?.config.channels ?? [];
}

/** What concerns no one pool goes to every channel. */
export function channelsFor(fleet: FleetState, topic: Topic | undefined, pool?: string): Channel[] {
  return channelsOf(fleet).filter(
    ({ about, pools }) => (!topic || about.includes(topic)) && (!pool || !pools || pools.includes(pool)),
  );
}

export function post(fleet: FleetState, destination: string, notice: Notice, now: number): void {
  const { outbox } = fleet.store;
  const waiting = outbox.in(destination);
  const [oldest] = waiting.keys();
  if (oldest && waiting.size >= HOLDS.noticesPerChannel) lose(fleet, destination, [oldest], now);
  const until = Math.min(notice.until ?? now + DAY, now + DAY);
  const id = `n-${fleet.timedId(now)}${fleet.randomId(5)}`;
  outbox.put(destination, id, { ...notice, at: now, tick: fleet.tick(), until });
}

/** Gives up on notices. The next one that arrives says how many were lost. */
export function lose(fleet: FleetState, destination: string, ids: string[], now: number): void {
  const { outbox } = fleet.store;
  const { lost = 0, address } = destinationOf(fleet, destination);
  const counted = ids.filter((id) => (outbox.in(destination).get(id)?.kind ?? "gap") !== "gap");
  for (const id of ids) outbox.delete(destination, id);
  updateDestination(fleet, destination, { lost: lost + counted.length });
  // With nothing left to try, a channel that has been mended would count as dead until the next change.
  if (!address && outbox.in(destination).size === 0)
    post(fleet, destination, { kind: "gap", title: `${fleet.name}: notices arrive here again` }, now);
}

export function destinationOf({ store }: FleetState, key: string): Readonly<DestinationRecord> {
  return store.destinations.in(ALL).get(key) ?? {};
}

export function updateDestination(fleet: FleetState, key: string, change: DestinationRecord): void {
  fleet.store.destinations.put(ALL, key, { ...destinationOf(fleet, key), ...change });
}

export function closeDestination({ store }: FleetState, key: string): void {
  store.outbox.clear(key);
  store.destinations.delete(ALL, key);
}
