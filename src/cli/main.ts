#!/usr/bin/env node
import { CommanderError } from "commander";
import { BadInput, report } from "./failure.ts";
import { program } from "./program.ts";

// A reader such as `head` may go away before the output ends.
process.stdout.on("error", () => process.exit());

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) process.exitCode = await report(error, program.opts());
  else if (error.code === "commander.help") process.exitCode = error.exitCode && 2;
  else if (error.exitCode !== 0) {
    process.exitCode = await report(new BadInput(error.message.replace(/^error: /, "")), program.opts());
  }
}
