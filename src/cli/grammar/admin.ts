import { type Command, Option } from "commander";
import { ROLES } from "../../access/grant.ts";
import {
  applying,
  asking,
  collect,
  FILE,
  lasting,
  numberBetween,
  POOL_OR_FLEET,
  run,
  waiting,
} from "./parts.ts";

const FLEET = "needed only where there are several";
const revisionNumber = numberBetween(1);

export function addAdminCommands(program: Command): void {
  program.commandsGroup("Looking after a controller:");
  run(
    program
      .command("doctor")
      .description("check credentials, permissions and names against the clouds, creating nothing")
      .argument("[pool]", POOL_OR_FLEET)
      .option("--file <file>", `check this before it is applied: ${FILE}`),
    async () => (await import("../commands/doctor.ts")).doctor,
  );
  run(
    program
      .command("revisions")
      .description("list a fleet's revisions, or print the file of one")
      .argument("[fleet]", FLEET)
      .option("--show <revision>", "print this revision's file", revisionNumber),
    async () => (await import("../commands/revisions.ts")).revisions,
  );
  run(
    applying(
      program
        .command("rollback")
        .description("show what going back to a revision would change, ask, and do it"),
    )
      .argument("[fleet]", FLEET)
      .option("--to <revision>", "which one (default: the one before the current)", revisionNumber),
    async () => (await import("../commands/revisions.ts")).rollback,
  );
  run(
    asking(
      waiting(
        program
          .command("adopt")
          .description("take existing servers over, showing first what would then be removed"),
      ),
    )
      .argument("[pool]", "a pool; after lost state, also a fleet")
      .addOption(
        new Option("--label <key=value>", "servers with this label; repeat it, or use commas, for more")
          .argParser(collect)
          .conflicts("id"),
      )
      .option("--id <id>", "this server; repeat it, or use commas, for more", collect)
      .addOption(
        new Option("--cancel", "give up on adopted servers that are not labelled yet").conflicts([
          "label",
          "id",
          "dryRun",
        ]),
      ),
    async () => (await import("../commands/adopt.ts")).adopt,
  );
  addTokenCommands(program.command("token").description("issue, list and revoke tokens").helpCommand(false));
  run(
    program
      .command("export")
      .description("save the controller whole: fleets, their history, and tokens' hashes")
      .argument("[file]", "where to write it, or - for standard output", "-")
      .option("--force", "overwrite the file"),
    async () => (await import("../commands/export.ts")).exportAll,
  );
  run(
    program
      .command("import")
      .description("restore an export, with each fleet paused")
      .argument("<file>", "what export wrote, or - for standard input")
      .option("--dry-run", "only check that it can be restored"),
    async () => (await import("../commands/import.ts")).importAll,
  );
}

function addTokenCommands(token: Command): void {
  run(
    lasting(
      token.command("create").description("issue a token, and print it this once"),
      "how long it is good (default: until revoked)",
      "UTC",
    )
      .argument("<name>", "what events will call its holder")
      .addOption(new Option("--role <role>", "what it may do").choices(ROLES).default("viewer"))
      .option("--scope <fleet[/pool]>", "only this; repeat it, or use commas, for more", collect),
    async () => (await import("../commands/token.ts")).create,
  );
  run(
    token.command("list").alias("ls").description("list the tokens"),
    async () => (await import("../commands/token.ts")).list,
  );
  run(
    token.command("revoke").description("end a token at once").argument("<name>", "its name or id"),
    async () => (await import("../commands/token.ts")).revoke,
  );
}
