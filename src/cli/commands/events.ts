import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../client/client.ts";
import type { EventView } from "../../fleet/views.ts";
import { formatOf, type Output, print } from "../output.ts";
import { addressOf, allFleets, connect, poolsNamed, theOnly } from "../remote.ts";
import { paint } from "../terminal/paint.ts";
import { columns } from "../terminal/table.ts";
import { sharedRunset } from "./status.ts";

type FleetEvent = EventView & { fleet: string };

const FOLLOW_MS = 1000;
const FULL_PAGE = 1000;

/** `target` is a pool or a fleet. Without one, every fleet. */
export async function events(
  target: string | undefined,
  options: Output & { limit: number; follow?: boolean },
): Promise<void> {
  const client = connect();
  const sources = await sourcesOf(client, target);
  const runset = sharedRunset(sources);
  const lastIds = new Map<string, number>();
  const read = async (isFirst: boolean): Promise<FleetEvent[]> => {
    const pages = sources.map(async ({ fleet, pool }) => {
      const query = isFirst ? { limit: options.limit } : { limit: FULL_PAGE, after: lastIds.get(fleet) ?? 0 };
      const page = await client.events(fleet, { pool, ...query });
      for (const { id } of page.events) lastIds.set(fleet, id);
      return page.events.map((event) => ({ fleet, ...event }));
    });
    return (await Promise.all(pages)).flat().sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  };

  let batch = (await read(true)).slice(-options.limit);
  if (!options.follow)
    return print(options, runset, { events: batch }, () => linesOf(batch).join("\n") || "No events.");
  // A stream has no end to close a list with, so it is one JSON object to a line.
  const isHuman = formatOf(options, runset) === "human";
  for (; ; batch = await read(false)) {
    for (const line of isHuman ? linesOf(batch) : batch.map((event) => JSON.stringify(event)))
      console.log(line);
    await sleep(FOLLOW_MS);
  }
}

async function sourcesOf(client: Client, target: string | undefined) {
  const pools = target === undefined ? [] : await poolsNamed(client, target);
  // No pool has an empty name, so this asks for the fleets alone.
  const fleets = pools.length > 0 ? [] : await allFleets(client, "");
  const chosen = fleets.filter(({ fleet }) => target === undefined || fleet === target);
  if (target === undefined || chosen.length > 0)
    return chosen.map(({ fleet, runset }) => ({ fleet, runset, pool: undefined }));
  // A pool that has been dropped still has a history.
  const { fleet: only, pool } = addressOf(target);
  for (const { fleet, runset } of fleets.filter(({ fleet }) => fleet === (only ?? fleet))) {
    if ((await client.events(fleet, { pool, limit: 1 })).events.length > 0) return [{ fleet, runset, pool }];
  }
  const { status, runset } = await theOnly(client, target, pools);
  return [{ fleet: status.fleet, runset, pool: status.pool }];
}

function linesOf(batch: FleetEvent[]): string[] {
  const { dim, red } = paint();
  return columns(
    batch.map(({ at, fleet, pool, kind, actor, message }) => [
      dim(`${at.slice(0, 19).replace("T", " ")}Z`),
      pool ? `${fleet}/${pool}` : fleet,
      kind === "problem" ? red(kind) : kind,
      actor ? `${message} ${dim(`(by ${actor})`)}` : message,
    ]),
  );
}
