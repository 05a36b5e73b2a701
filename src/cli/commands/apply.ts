import { createInterface } from "node:readline/promises";
import { ControllerError } from "../../client/client.ts";
import type { ApplyAnswer, PoolChange } from "../../fleet/views.ts";
import { listed } from "../../text/words.ts";
import { BadInput } from "../failure.ts";
import { loadFleet, noteLines } from "../fleet-file.ts";
import { formatOf, print } from "../output.ts";
import { connect } from "../remote.ts";
import { paint } from "../terminal/paint.ts";
import { paragraphs, table } from "../terminal/table.ts";
import { conclude, type Waiting } from "../wait.ts";

interface Options extends Waiting {
  yes?: boolean;
  dryRun?: boolean;
  dropped?: "remove" | "release";
}

export async function apply(path: string, options: Options): Promise<void> {
  const { fleet, document, notes } = await loadFleet(path);
  const { runset } = fleet;
  const client = connect();
  const send = async (how: { dryRun?: boolean; ifRevision?: number }) => {
    const answer = await client
      .apply(fleet.name, document, { ...how, dropped: options.dropped })
      .catch(inCliWords);
    // The controller saw the file as one line of JSON; these notes have the lines as the user wrote them.
    return { ...answer, notes };
  };

  if (options.dryRun) {
    const plan = await send({ dryRun: true });
    return print(options, runset, plan, () =>
      paragraphs(...describe(plan), ["This was a dry run; nothing has changed."]),
    );
  }
  const plan = options.yes ? undefined : await send({ dryRun: true });
  if (plan) {
    const show = formatOf(options, runset) === "human" ? console.log : console.error;
    show(`${paragraphs(...describe(plan))}\n`);
    await confirm(fleet.name, path);
  }
  // If someone else applied while the question was open, the plan that was agreed to is void.
  const answer = await send({ ifRevision: plan?.revision });
  const done = `${answer.changed ? "Applied:" : "The file is unchanged:"} ${fleet.name} is at revision ${answer.revision}.`;
  const human = paragraphs(...(plan ? [] : describe(answer)), [done]);
  await conclude(client, options, { fleet: fleet.name, runset, data: answer, human });
}

async function confirm(fleet: string, path: string): Promise<void> {
  if (!process.stdin.isTTY || path === "-") {
    throw new BadInput("nothing was applied: there is no terminal to ask on, so add --yes");
  }
  const questions = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await questions.question(`Apply this to ${fleet}? [y/N] `).catch(() => "");
  questions.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error("nothing was applied");
}

function inCliWords(error: unknown): never {
  if (!(error instanceof ControllerError)) throw error;
  const wasOvertaken = error.problem?.status === 412;
  const message = wasOvertaken
    ? "someone else has applied the fleet meanwhile; run this again"
    : error.message;
  throw new ControllerError(message.replaceAll("dropped=", "--dropped "), error.problem);
}

function describe({ pools, notes, warnings }: ApplyAnswer): string[][] {
  const { yellow, dim } = paint();
  const moving = pools.filter((pool) => pool.change !== "unchanged" || effectOf(pool) !== "");
  const rows = moving.map((pool) => {
    const change = pool.keys.length > 0 ? `changed ${listed(pool.keys)}` : pool.change;
    return [pool.pool, change, pool.servers, pool.desired, effectOf(pool) || null];
  });
  const resting = pools.length - moving.length;
  return [
    [
      ...(rows.length > 0 ? table(["pool", "change", "has", "wants", "servers"], rows) : []),
      ...(resting > 0 ? [dim(`${resting === pools.length ? "all" : "the other"} ${resting} unchanged`)] : []),
    ],
    [...noteLines(notes), ...warnings.map((warning) => `${yellow("note:")} ${warning}`)],
  ];
}

function effectOf({ create, remove, release }: PoolChange): string {
  const { green, red, yellow } = paint();
  return [
    create > 0 && green(`create ${create}`),
    remove.length > 0 && red(`remove ${remove.length}: ${listed(remove)}`),
    release.length > 0 && yellow(`release ${release.length}: ${listed(release)}`),
  ]
    .filter(Boolean)
    .join(", ");
}
