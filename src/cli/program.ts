// The command line's grammar. Each command's code is loaded only when it runs.
import { Command, Option } from "commander";
import { version } from "../../package.json";
import { addAdminCommands } from "./grammar/admin.ts";
import { addOfflineCommands } from "./grammar/offline.ts";
import { addRemoteCommands } from "./grammar/remote.ts";
import { addStartCommands } from "./grammar/start.ts";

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

addStartCommands(program);
addOfflineCommands(program);
addRemoteCommands(program);
addAdminCommands(program);
