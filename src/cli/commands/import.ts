import { Backup, isIntact, restore } from "../../client/backup.ts";
import { causesOf } from "../../fleet/commands/refusal.ts";
import { Fault } from "../../text/fault.ts";
import { listed } from "../../text/words.ts";
import { DRY_RUN } from "../confirm.ts";
import { BadInput } from "../failure.ts";
import { type Output, print } from "../output.ts";
import { readFileOrInput } from "../read.ts";
import { connect } from "../remote.ts";
import { paragraphs } from "../terminal/table.ts";

export async function importAll(path: string, options: Output & { dryRun?: boolean }): Promise<void> {
  const backup = await readBackup(path);
  const answer = await restore(connect(), backup, options.dryRun);
  const verb = options.dryRun ? "Would restore" : "Restored";
  const fleets = answer.fleets.map(({ fleet, revision, changed }) =>
    changed
      ? `${verb} ${fleet} at revision ${revision}, paused.`
      : `${fleet} had been restored from this export already.`,
  );
  const active = answer.tokens.filter(({ state }) => state === "active").map(({ name }) => name);
  const tokens =
    active.length > 0
      ? [`${verb} the tokens ${listed(active)}. Revoke any that was revoked after the export.`]
      : [];
  const next = [
    "Stop the former controller, and see in `tidescale status` what each pool would do. Then:",
    ...answer.fleets.map(({ fleet }) => `  tidescale resume ${fleet}/`),
  ];
  await print(options, undefined, answer, () =>
    paragraphs(
      fleets.length > 0 ? [...fleets, ...tokens] : ["The export has no fleet.", ...tokens],
      options.dryRun ? [DRY_RUN] : answer.fleets.some(({ changed }) => changed) ? next : [],
    ),
  );
}

async function readBackup(path: string): Promise<Backup> {
  const bytes = await readFileOrInput(path);
  if (bytes instanceof Fault) throw new BadInput(bytes.cause);
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    // The parser's message quotes the file, which by mistake may be one that holds secrets.
    throw new BadInput(`${path} is not a tidescale export, or is cut short: it is not JSON in UTF-8`);
  }
  if (!Backup.pick({ format: true }).safeParse(json).success)
    throw new BadInput(`${path} is not a tidescale export`);
  const backup = Backup.safeParse(json);
  if (!backup.success) throw new BadInput(`${path} cannot be restored: ${causesOf(backup.error)}`);
  if (!(await isIntact(backup.data)))
    throw new BadInput(`${path} does not match its checksum, so it was edited or damaged`);
  return backup.data;
}
