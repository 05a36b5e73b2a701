import { BadInput } from "../failure.ts";
import { chosenFormat, type Output, print } from "../output.ts";
import { connect, findFleet } from "../remote.ts";
import { table, utcTime } from "../terminal/table.ts";
import { type Applying, planAndApply } from "./apply.ts";

export async function revisions(
  name: string | undefined,
  options: Output & { show?: number },
): Promise<void> {
  const client = connect();
  const { fleet, runset } = await findFleet(client, name);
  if (options.show !== undefined) {
    const { file } = await client.revision(fleet, options.show);
    return print({ output: chosenFormat(options) === "json" ? "json" : "yaml" }, runset, file, () => "");
  }
  const list = await client.revisions(fleet);
  const rows = list.revisions.map(({ revision, applied_at, actor }, index, { length }) => [
    revision,
    utcTime(applied_at),
    actor,
    index === length - 1 ? "in force" : "",
  ]);
  await print(options, runset, list, () => table(["revision", "applied", "by", ""], rows).join("\n"));
}

export async function rollback(name: string | undefined, options: Applying & { to?: number }): Promise<void> {
  const client = connect();
  const target = await findFleet(client, name);
  const { fleet } = target;
  const { revision } = await client.fleet(fleet, "");
  const to = options.to ?? revision - 1;
  if (to === 0) throw new BadInput(`${fleet} is at its first revision, so there is none to go back to`);
  // "The one before" is meant of the revision that was just read.
  await planAndApply(
    client,
    target,
    options,
    (terms) => client.rollback(fleet, to, { ...terms, ifRevision: revision }),
    {
      question: `Roll ${fleet} back to revision ${to}?`,
      changed: `Rolled back to the file of revision ${to}:`,
    },
  );
}
