import { statSync } from "node:fs";
import { rename, rm, writeFile } from "node:fs/promises";
import { backUp } from "../../client/backup.ts";
import { plural } from "../../text/words.ts";
import { BadInput } from "../failure.ts";
import { type Output, print } from "../output.ts";
import { causeOf } from "../read.ts";
import { connect } from "../remote.ts";

export async function exportAll(path: string, options: Output & { force?: boolean }): Promise<void> {
  const existing = path === "-" ? undefined : statSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile())
    throw new BadInput(`${path} is not a file; name one, or - for standard output`);
  if (existing && !options.force) throw new BadInput(`${path} exists; add --force to overwrite it`);
  const backup = await backUp(connect());
  const text = `${JSON.stringify(backup)}\n`;
  if (path === "-") return void process.stdout.write(text);
  // Beside the file and then over it, so that a failure never spoils the last good one.
  const unfinished = `${path}.${process.pid}.tmp`;
  try {
    await writeFile(unfinished, text, { mode: 0o600, flush: true });
    await rename(unfinished, path);
  } catch (error) {
    await rm(unfinished, { force: true });
    throw new Error(`cannot write ${path}: ${causeOf(error)}`);
  }
  const fleets = backup.fleets.map(({ snapshot }) => snapshot.fleet);
  const saved = `${plural(fleets.length, "fleet")} and ${plural(backup.tokens.length, "token")}`;
  await print(
    options,
    undefined,
    { file: path, fleets, tokens: backup.tokens.length },
    () => `Saved ${saved} to ${path}. It holds no secret.`,
  );
}
