import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../../client/client.ts";
import type { EventView } from "../../fleet/views.ts";
import { BadInput } from "../failure.ts";
import { formatOf, type Output, print } from "../output.ts";
import { addressOf, connect, findTargets, fleetsAlone, poolsNamed, type Target } from "../remote.ts";
import { paint } from "../terminal/paint.ts";
import { columns, utcTime } from "../terminal/table.ts";
import { sharedRunset } from "./status.ts";

type FleetEvent = EventView & { fleet: string };

const FOLLOW_MS = 1000;
const FULL_PAGE = 1000;

/** `target` is a pool or a fleet. Without one, every fleet. */
export async function events(
  target: string | undefined,
  options: Output & { limit: number; follow?: boolean; before?: number; kind?: string[]; actor?: string },
): Promise<void> {
  const client = connect();
  const sources = await sourcesOf(client, target);
  const { limit, before, actor } = options;
  const kind = options.kind?.join();
  if (before !== undefined && (sources.length > 1 || options.follow))
    throw new BadInput("--before needs one fleet or pool, and cannot go with --follow");
  const runset = sharedRunset(sources);
  let more = false;
  const lastIds = new Map<string, number>();
  const read = async (isFirst: boolean): Promise<FleetEvent[]> => {
    const pages = sources.map(async ({ fleet, pool }) => {
      const query = isFirst ? { limit, before } : { limit: FULL_PAGE, after: lastIds.get(fleet) ?? 0 };
      const page = await client.events(fleet, { pool, kind, actor, ...query });
      more ||= page.more;
      for (const { id } of page.events) lastIds.set(fleet, id);
      return page.events.map((event) => ({ fleet, ...event }));
    });
    return (await Promise.all(pages)).flat().sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  };

  const latest = await read(true);
  let batch = latest.slice(-limit);
  if (!options.follow) {
    more ||= latest.length > limit;
    if (more && sources.length === 1 && formatOf(options, runset) === "human")
      console.error(paint(process.stderr).dim(`for earlier ones, add --before ${batch[0]?.id}`));
    return print(options, runset, { events: batch, more }, () => linesOf(batch).join("\n") || "No events.");
  }
  // A stream has no end to close a list with, so it is one JSON object to a line.
  const isHuman = formatOf(options, runset) === "human";
  for (; ; batch = await read(false)) {
    for (const line of isHuman ? linesOf(batch) : batch.map((event) => JSON.stringify(event)))
      console.log(line);
    await sleep(FOLLOW_MS);
  }
}

async function sourcesOf(client: Client, target: string | undefined): Promise<Target[]> {
  try {
    return await findTargets(client, target);
  } catch (error) {
    if (!(error instanceof BadInput) || (await poolsNamed(client, target ?? "")).length > 0) throw error;
    // A pool that has been dropped still has a history.
    const { fleet: only, pool } = addressOf(target ?? "");
    for (const source of (await fleetsAlone(client)).filter(({ fleet }) => fleet === (only ?? fleet))) {
      if ((await client.events(source.fleet, { pool, limit: 1 })).events.length > 0)
        return [{ ...source, pool }];
    }
    throw error;
  }
}

function linesOf(batch: FleetEvent[]): string[] {
  const { dim, red } = paint();
  return columns(
    batch.map(({ at, fleet, pool, kind, actor, message }) => [
      dim(utcTime(at)),
      pool ? `${fleet}/${pool}` : fleet,
      kind === "problem" ? red(kind) : kind,
      actor ? `${message} ${dim(`(by ${actor})`)}` : message,
    ]),
  );
}
