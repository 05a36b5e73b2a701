import type { FleetList } from "../../fleet/views.ts";
import { type Output, print, type RunSet } from "../output.ts";
import { connect, findTarget } from "../remote.ts";
import { detail, overview } from "../terminal/pools.ts";

/** `target` is a pool or a fleet. Without one, every fleet. */
export async function status(target: string | undefined, options: Output): Promise<void> {
  const client = connect();
  if (target === undefined) return printFleets(await client.fleets(), options);
  const { fleet, status: pool, runset } = await findTarget(client, target);
  if (pool) return print(options, runset, pool, () => detail(pool));
  const answer = await client.fleet(fleet);
  return print(options, runset, answer, () => overview([answer]));
}

async function printFleets(list: FleetList, options: Output): Promise<void> {
  const pools = list.fleets.flatMap((fleet) => fleet.pools);
  await print(options, sharedRunset(list.fleets), list, () =>
    pools.length > 0 ? overview(list.fleets) : "There are no pools yet. Start with: tidescale init",
  );
  if (list.unreachable.length === 0) return;
  console.error(`error: no answer from ${list.unreachable.join(", ")}`);
  process.exitCode = 1;
}

/** Across fleets, a default holds only where they all agree on it. */
export function sharedRunset([first, ...rest]: { runset: RunSet }[]): RunSet | undefined {
  return rest.every(({ runset }) => runset.output_format === first?.runset.output_format)
    ? first?.runset
    : undefined;
}
