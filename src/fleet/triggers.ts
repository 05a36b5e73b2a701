// Alerts and jobs hold a request open: one for all the alerts that name a rule, and one for all of a pool's jobs.
import { LIMITS } from "../config/limits.ts";
import { plural } from "../text/words.ts";
import { NEVER } from "../time/units.ts";
import type { FleetState } from "./fleet.ts";
import { HOLDS } from "./limits.ts";
import type { ExistingServer, PoolState } from "./pool.ts";
import { endRequest, putRequest } from "./requests.ts";
import type { RequestRecord, Trigger } from "./store/records.ts";

/** Gives a request these triggers, and ends it where there are none. */
export function setTriggers(
  pool: PoolState,
  request: RequestRecord,
  triggers: readonly Trigger[],
  now: number,
) {
  if (triggers.length === 0 || request.ended) return endRequest(pool, { ...request, triggers }, now);
  const until = Math.max(...triggers.map((trigger) => trigger.until));
  const amount = Math.min(triggers.length, LIMITS.serversPerPool);
  const ofJobs = request.source === "github" && {
    def: { kind: "delta" as const, amount, text: `+${amount}` },
    reason: plural(triggers.length, "GitHub job"),
  };
  const extendedAt = until > request.until ? now : request.extendedAt;
  putRequest(pool, { ...request, ...ofJobs, triggers, until, extendedAt });
}

export function expireTriggers(pool: PoolState, now: number): void {
  for (const request of pool.requests()) {
    const lapsed = request.triggers?.filter(({ until }) => until <= now) ?? [];
    if (lapsed.length === 0) continue;
    setTriggers(pool, request, request.triggers?.filter(({ until }) => now < until) ?? [], now);
    const what = plural(lapsed.length, request.source === "github" ? "job" : "alert");
    pool.event("expired", `request ${request.id} no longer counts ${what}, for lack of news`);
  }
}

export function nextLapse(pool: PoolState, now: number): number {
  return triggersOf(pool, now).reduce((first, { until }) => Math.min(first, until), NEVER);
}

/** Or the next news of its alerts or jobs would undo a person's cancel. */
export function setAside(
  { store }: FleetState,
  { key, until }: Pick<Trigger, "key" | "until">,
  at: number,
): void {
  store.receipts.add(`aside ${key}`, at, until);
}

export function setAsideAt({ store }: FleetState, key: string, now: number): number | undefined {
  return store.receipts.timeOf(`aside ${key}`, now);
}

export const TOO_MANY_TRIGGERS = `the fleet has ${HOLDS.triggers} open alerts and jobs, which is the limit`;

export function roomForTriggers({ store }: FleetState): number {
  let room: number = HOLDS.triggers;
  for (const [, , { triggers }] of store.requests.all()) room -= triggers?.length ?? 0;
  return room;
}

/** The ids of the servers that run jobs. A runner whose name gives no server away may be on any that is ready. */
export function workingServers(pool: PoolState, now: number): { ids: Set<string>; isSure: boolean } {
  const runners = triggersOf(pool, now).flatMap(({ runner }) => runner ?? []);
  if (runners.length === 0) return { ids: new Set(), isSure: true };
  const ids = runners.map(serverFinder(pool));
  const isSure = !ids.includes(undefined);
  const suspects = isSure ? [] : pool.ready().map(({ id }) => id);
  return { ids: new Set([...ids.filter((id) => id !== undefined), ...suspects]), isSure };
}

/** Finds a server's id by the name of its runner, which is the host's name unless someone has chosen another. */
export function serverFinder(pool: PoolState): (runner: string) => string | undefined {
  const byName = new Map(
    pool.servers().flatMap((server) => namesOf(server).map((name) => [name, server.id])),
  );
  return (runner) => byName.get(runner.toLowerCase().split(".")[0] ?? "");
}

/** EC2 names a host after its address or its id. */
function namesOf({ name, id, address = "" }: ExistingServer): string[] {
  return [name.toLowerCase(), id, `ip-${address.replaceAll(".", "-")}`];
}

function triggersOf(pool: PoolState, now: number): Trigger[] {
  return pool.requests().flatMap(({ triggers = [] }) => triggers.filter(({ until }) => now < until));
}
