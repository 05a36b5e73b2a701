import { type Command, Option } from "commander";
import { DEFAULT_PORT } from "../settings.ts";
import { numberBetween, run } from "./parts.ts";

export function addStartCommands(program: Command): void {
  program.commandsGroup("Start:");
  run(
    program
      .command("demo")
      .description("run a controller, a simulated cloud and an example fleet, with no account")
      .option("--port <number>", "the controller's port; 0 picks a free one", numberBetween(0, 65_535), 0),
    async () => (await import("../commands/demo.ts")).demo,
  );
  run(
    program
      .command("init")
      .description("write a commented fleet file")
      .argument("[file]", "where to write it, or - for standard output", "fleet.yaml")
      .addOption(new Option("--provider <kind>", "the cloud").choices(["hetzner", "ec2"]).default("hetzner"))
      .option("--force", "overwrite the file"),
    async () => (await import("../commands/init.ts")).init,
  );
  run(
    program
      .command("serve")
      .description("run the controller on this machine")
      .option("--port <number>", "0 picks a free one", numberBetween(0, 65_535), DEFAULT_PORT)
      .option("--host <address>", "the address to listen on", "127.0.0.1")
      .option("--state <folder>", "where it keeps its databases", ".tidescale")
      .option("--env-file <file>", "its secrets, TIDESCALE_ADMIN_TOKEN among them")
      .option("--observe-only", "decide and log, and change nothing in any cloud"),
    async () => (await import("../commands/serve.ts")).serve,
  );
}
