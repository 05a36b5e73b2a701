// The command line's grammar. Each command's code is loaded only when it runs.
import { Command, InvalidArgumentError, Option } from "commander";
import { version } from "../../package.json";
import { Fault } from "../text/fault.ts";
import { parseDuration } from "../time/duration.ts";
import { MINUTE } from "../time/units.ts";
import { BadInput } from "./failure.ts";
import { DEFAULT_PORT } from "./settings.ts";

const FILE = "a YAML or JSON fleet file, or - for standard input";
const POOL = "fleet/pool, or just pool where that is unique";

export const program = new Command("tidescale")
  .description(
    "Keeps pools of cloud servers at the size that a schedule or a person asks for, within min and max.",
  )
  .version(version)
  .helpCommand(false)
  .option("--json", "print JSON")
  .addOption(
    new Option("-o, --output <format>", "how to print (default: the fleet's runset, else human)").choices([
      "human",
      "json",
      "yaml",
    ]),
  )
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError() {} })
  .exitOverride()
  .addHelpText(
    "after",
    "\nRemote commands read TIDESCALE_URL and TIDESCALE_TOKEN.\nExit codes: 0 success, 1 failure, 2 bad input.",
  );

/** Runs a command's function with its arguments, and then its own and the global options. */
function run(command: Command, load: () => Promise<(...parameters: never[]) => Promise<void>>): void {
  command.action(async () => {
    const action = await load();
    await action(...([...command.processedArgs, command.optsWithGlobals()] as never[]));
  });
}

function numberBetween(min: number, max: number) {
  return (written: string): number => {
    if (/^\d+$/.test(written) && Number(written) >= min && Number(written) <= max) return Number(written);
    throw new InvalidArgumentError(`It must be a whole number from ${min} to ${max}.`);
  };
}

function duration(written: string): number {
  const ms = parseDuration(written);
  if (ms instanceof Fault) throw new InvalidArgumentError(ms.cause);
  return ms;
}

function offline(name: string, description: string): Command {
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

function waiting(command: Command): Command {
  return command
    .option("--wait", "follow the servers until they are there (default: the fleet's runset)")
    .option("--no-wait", "return at once")
    .addOption(
      new Option("--timeout <duration>", "how long to wait").argParser(duration).default(15 * MINUTE, "15m"),
    );
}

function lasting(command: Command, forDescription: string): Command {
  return command
    .addOption(new Option("--for <duration>", forDescription).conflicts("until"))
    .option("--until <time>", "a time or date in the pool's zone, such as 18:00");
}

program.commandsGroup("Start:");
run(
  program
    .command("demo")
    .description("run a controller, a simulated cloud and an example fleet, with no account")
    .option("--port <number>", "the controller's port; 0 picks a free one", numberBetween(0, 65_535), 0),
  async () => (await import("./commands/demo.ts")).demo,
);
run(
  program
    .command("init")
    .description("write a commented fleet file")
    .argument("[file]", "where to write it, or - for standard output", "fleet.yaml")
    .addOption(new Option("--provider <kind>", "the cloud").choices(["hetzner", "ec2"]).default("hetzner"))
    .option("--force", "overwrite the file"),
  async () => (await import("./commands/init.ts")).init,
);
run(
  program
    .command("serve")
    .description("run the controller on this machine")
    .option("--port <number>", "0 picks a free one", numberBetween(0, 65_535), DEFAULT_PORT)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--state <folder>", "where it keeps its databases", ".tidescale")
    .option("--env-file <file>", "its secrets, TIDESCALE_ADMIN_TOKEN among them"),
  async () => (await import("./commands/serve.ts")).serve,
);

program.commandsGroup("Offline:");
run(
  offline("validate", "check a fleet file, and say what each rule means"),
  async () => (await import("./commands/validate.ts")).validate,
);
run(
  deciding(offline("explain", "show each pool's count at an instant, and why")).option(
    "--at <instant>",
    "such as 2027-01-04T08:00Z; with no offset, in each pool's zone (default: now)",
  ),
  async () => (await import("./commands/explain.ts")).explain,
);
run(
  deciding(offline("preview", "draw each pool's count over time"))
    .option("--from <instant>", "the start (default: now)")
    .option("--to <instant>", "the end, or a duration", "7d"),
  async () => (await import("./commands/preview.ts")).preview,
);

program.commandsGroup("Against a running controller:");
run(
  waiting(program.command("apply").description("show what a fleet file would change, ask, and apply it"))
    .argument("<file>", FILE)
    .option("-y, --yes", "do not ask")
    .option("--dry-run", "only show what would change")
    .addOption(
      new Option("--dropped <fate>", "for the servers of pools that have left the file").choices([
        "remove",
        "release",
      ]),
    ),
  async () => (await import("./commands/apply.ts")).apply,
);
run(
  program
    .command("status")
    .description("show every pool, or one in full")
    .argument("[pool]", "a pool or a fleet"),
  async () => (await import("./commands/status.ts")).status,
);
run(
  lasting(
    waiting(program.command("scale").description("ask for a count, or put a rule in force, for a while")),
    "how long (default: the rule's expire, else 1h)",
  )
    .argument("<pool>", POOL)
    .argument("<def>", "5, +2, -1, 150%, or a rule's name")
    .option("--from <time>", "book it ahead")
    .option("--reason <text>", "shown in the status and the events")
    .option("--idempotency-key <key>", "a repeat with this key gets the first request"),
  async () => (await import("./commands/requests.ts")).scale,
);
run(
  waiting(program.command("cancel").description("end a request"))
    .argument("<pool>", "a pool, or a request's id")
    .argument("[id]", "which request, where the pool has several")
    .option("--all", "every request of the pool"),
  async () => (await import("./commands/requests.ts")).cancel,
);
run(
  lasting(program.command("extend").description("make a request last longer"), "how much to add")
    .argument("<pool>", "a pool, or a request's id")
    .argument("[duration...]", "how much to add; after a request's id, where the pool has several"),
  async () => (await import("./commands/requests.ts")).extend,
);
for (const verb of ["approve", "reject"] as const) {
  const command = program.command(verb).description(`${verb} what a manual rule proposes`);
  run(
    (verb === "approve" ? waiting(command) : command)
      .argument("<pool>", "a pool, or a proposal's id")
      .argument("[id]", "which proposal, where the pool has several"),
    async () => (await import("./commands/proposals.ts")).answer.bind(null, verb),
  );
}
run(
  lasting(
    program.command("pause").description("stop all changes to a pool"),
    "how long (default: until resumed)",
  )
    .argument("<pool>", POOL)
    .option("--reason <text>", "shown in the events"),
  async () => (await import("./commands/pause.ts")).pause,
);
run(
  waiting(program.command("resume").description("end a pause")).argument("<pool>", POOL),
  async () => (await import("./commands/pause.ts")).resume,
);
run(
  program
    .command("events")
    .description("show what was asked, decided and done")
    .argument("[pool]", "a pool or a fleet")
    .option("-n, --limit <number>", "how many", numberBetween(1, 1000), 50)
    .option("-f, --follow", "go on printing new ones"),
  async () => (await import("./commands/events.ts")).events,
);
