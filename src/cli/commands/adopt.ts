import type { AdoptChoice } from "../../client/client.ts";
import type { AdoptAnswer } from "../../fleet/views.ts";
import { plural, quote } from "../../text/words.ts";
import { type Asking, confirm, DRY_RUN } from "../confirm.ts";
import { BadInput } from "../failure.ts";
import { print } from "../output.ts";
import { connect, findFleet, findTarget } from "../remote.ts";
import { paint } from "../terminal/paint.ts";
import { nameOf } from "../terminal/pools.ts";
import { indented, paragraphs, table, utcTime } from "../terminal/table.ts";
import { conclude, type Waiting } from "../wait.ts";

interface Options extends Waiting, Asking {
  label?: string[];
  id?: string[];
  cancel?: boolean;
}

export async function adopt(name: string | undefined, options: Options): Promise<void> {
  const choice = choiceOf(options);
  const client = connect();
  const target = await (name === undefined ? findFleet(client, name) : findTarget(client, name));
  const { fleet, pool, runset } = target;
  if (options.cancel) {
    if (!pool) throw new BadInput("--cancel needs a pool");
    const after = await client.cancelAdoption({ fleet, pool });
    return print(
      options,
      runset,
      after,
      () => `${nameOf(after)} has given up on the servers that it had not labelled.`,
    );
  }

  const plan = await client.adopt(target, choice, true);
  if (plan.pools.length === 0) {
    const which =
      choice.labels || choice.ids
        ? "No server matches that is free and not in the pool already"
        : "No server with a pool's labels has another owner and is free";
    return print(options, runset, plan, () =>
      paragraphs(...describe(plan), [`${which}, so there is nothing to adopt.`]),
    );
  }
  if (options.dryRun) return print(options, runset, plan, () => paragraphs(...describe(plan), [DRY_RUN]));
  const count = plural(plan.pools.flatMap((each) => each.adopt).length, "server");
  if (!options.yes)
    await confirm(options, runset, paragraphs(...describe(plan)), `Adopt ${count}?`, "nothing was adopted");
  const answer = await client.adopt(target, { ...choice, plan: plan.plan });
  const human = paragraphs(...(options.yes ? describe(answer) : []), [`Adopted ${count}.`]);
  const isHeld = answer.pools.every(({ waits }) => waits);
  await conclude(client, isHeld ? { ...options, wait: false } : options, { ...target, data: answer, human });
}

function choiceOf({ label, id }: Options): AdoptChoice {
  // A comma separates two labels only before a key: an EC2 tag's value can hold one.
  const pairs = label
    ?.flatMap((written) => written.split(/,(?=[^,=]+=)/))
    .map((written) => {
      const [, key, value] = /^\s*([^=]+?)\s*=(.*)$/s.exec(written) ?? [];
      if (key === undefined || value === undefined)
        throw new BadInput(`--label ${quote(written)} must be of the form key=value`);
      return [key, value] as const;
    });
  if (pairs && new Map(pairs).size < pairs.length)
    throw new BadInput("--label names a key twice; a server must have all the labels given");
  return {
    labels: pairs && Object.fromEntries(pairs),
    ids: id?.flatMap((ids) => ids.split(/[\s,]+/).filter(Boolean)),
  };
}

/** Every server that would be removed is named: this is what the person agrees to. */
function describe({ fleet, pools, skipped }: AdoptAnswer): string[][] {
  const { bold, red, yellow } = paint();
  const blocks = pools.map(({ pool, servers, adopt, desired, create, remove, waits }) => {
    const leaving = new Set(remove);
    const rows = adopt.map(({ name, id, status, created }) => [
      name,
      id,
      status,
      utcTime(created),
      leaving.has(name) ? red("removed") : "kept",
    ]);
    return [
      `${bold(nameOf({ fleet, pool }))} has ${servers}, adopts ${adopt.length} and wants ${desired}`,
      ...indented([
        ...table(["server", "id", "state", "created", "then"], rows),
        remove.length > 0
          ? red(`It would then remove ${remove.length}: ${remove.join(", ")}`)
          : "It would remove nothing now.",
        ...(create > 0 ? [`It would then create ${create}.`] : []),
        "From then on, they can be deleted whenever the pool shrinks.",
        ...(waits ? ["It is paused or observing, so they are counted now and labelled once that ends."] : []),
      ]),
    ];
  });
  return [...blocks, skipped.map((cause) => `${yellow("skipped:")} ${cause}`)];
}
