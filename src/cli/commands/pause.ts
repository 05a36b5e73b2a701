import type { PoolStatus } from "../../fleet/views.ts";
import { listed } from "../../text/words.ts";
import { type Output, print } from "../output.ts";
import { connect, findTarget } from "../remote.ts";
import { localTime, nameOf } from "../terminal/pools.ts";
import { conclude, type Waiting } from "../wait.ts";
import { endingOf, type Lasting } from "./requests.ts";

export async function pause(name: string, options: Output & Lasting & { reason?: string }): Promise<void> {
  const client = connect();
  const { fleet, pool, runset } = await findTarget(client, name);
  const asked = { ...endingOf(options), reason: options.reason };
  const after = await (pool ? client.pause({ fleet, pool }, asked) : client.pauseFleet(fleet, asked));
  const [subject, zoned] =
    "pools" in after ? [`every pool of ${fleet}`, after.pools[0]] : [nameOf(after), after];
  const until = after.pause?.until
    ? localTime(after.pause.until, zoned ?? { time_zone: "UTC" })
    : "it is resumed";
  await print(
    options,
    runset,
    after,
    () => `Paused ${subject}. Nothing is created or removed until ${until}.`,
  );
}

export async function resume(name: string, options: Waiting): Promise<void> {
  const client = connect();
  const target = await findTarget(client, name);
  const { fleet, status } = target;
  if (status) {
    const after = await client.resume(status);
    return conclude(client, options, { ...target, data: after, human: poolResumed(status, after) });
  }
  const before = await client.fleet(fleet, "");
  const after = await client.resumeFleet(fleet);
  const still = after.pools.filter((each) => each.pause).map((each) => each.pool);
  const human = [
    before.pause ? `Resumed ${fleet}.` : `${fleet} was not paused as a whole.`,
    ...(still.length > 0 ? [`Still paused on their own: ${listed(still)}.`] : []),
  ].join(" ");
  await conclude(client, options, { ...target, data: after, human });
}

function poolResumed(before: PoolStatus, after: PoolStatus): string {
  if (after.pause)
    return `${nameOf(after)} stays paused with its whole fleet, until: tidescale resume ${after.fleet}/`;
  return before.pause
    ? `Resumed ${nameOf(after)}. It wants ${after.desired}.`
    : `${nameOf(after)} was not paused.`;
}
