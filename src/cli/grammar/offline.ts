import { type Command, Option } from "commander";
import { BadInput } from "../failure.ts";
import { FILE, run } from "./parts.ts";

export function addOfflineCommands(program: Command): void {
  program.commandsGroup("Offline:");
  run(
    offline(program, "validate", "check a fleet file, and say what each rule means"),
    async () => (await import("../commands/validate.ts")).validate,
  );
  run(
    deciding(offline(program, "explain", "show each pool's count at an instant, and why")).option(
      "--at <instant>",
      "such as 2027-01-04T08:00Z; with no offset, in each pool's zone (default: now)",
    ),
    async () => (await import("../commands/explain.ts")).explain,
  );
  run(
    deciding(offline(program, "preview", "draw each pool's count over time"))
      .option("--from <instant>", "the start (default: now)")
      .option("--to <instant>", "the end, or a duration", "7d"),
    async () => (await import("../commands/preview.ts")).preview,
  );
}

function offline(program: Command, name: string, description: string): Command {
  const signal = new Option("--signal <name=value>").hideHelp().argParser(() => {
    throw new BadInput("--signal: scaling on signals is not supported yet");
  });
  return program.command(name).description(description).argument("<file>", FILE).addOption(signal);
}

function deciding(command: Command): Command {
  return command
    .option("--pool <name>", "only this pool")
    .option("--approved", "take every proposal as approved");
}
