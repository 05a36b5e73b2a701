import { type Output, print } from "../output.ts";
import { connect, findPool } from "../remote.ts";
import { localTime, nameOf } from "../terminal/pools.ts";
import { conclude, type Waiting } from "../wait.ts";
import { endingOf, type Lasting } from "./requests.ts";

export async function pause(pool: string, options: Output & Lasting & { reason?: string }): Promise<void> {
  const client = connect();
  const { status, runset } = await findPool(client, pool);
  const after = await client.pause(status, { ...endingOf(options), reason: options.reason });
  const until = after.pause?.until ? localTime(after.pause.until, after) : "it is resumed";
  await print(
    options,
    runset,
    after,
    () => `Paused ${nameOf(after)}. Nothing is created or removed until ${until}.`,
  );
}

export async function resume(pool: string, options: Waiting): Promise<void> {
  const client = connect();
  const { status, runset } = await findPool(client, pool);
  const after = await client.resume(status);
  const human = status.pause
    ? `Resumed ${nameOf(after)}. It wants ${after.desired}.`
    : `${nameOf(after)} was not paused.`;
  await conclude(client, options, { ...status, runset, data: after, human });
}
