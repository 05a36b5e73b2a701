import type { Pool } from "../../config/model.ts";
import { meaningsOf } from "../../policy/meaning.ts";
import { plural } from "../../text/words.ts";
import { loadFleet, noteLines } from "../fleet-file.ts";
import { type Output, print } from "../output.ts";
import { paint } from "../terminal/paint.ts";
import { columns, indented, paragraphs } from "../terminal/table.ts";

export async function validate(path: string, options: Output): Promise<void> {
  const { fleet, notes } = await loadFleet(path);
  const now = Date.now();
  const pools = [...fleet.pools.values()].map((pool) => ({
    pool: pool.name,
    summary: summaryOf(pool),
    rules: meaningsOf(pool, now),
  }));
  const { bold, green, yellow } = paint();
  await print(options, fleet.runset, { valid: true, fleet: fleet.name, pools, notes }, () =>
    paragraphs(
      ...pools.map(({ pool, summary, rules }) => [
        `${bold(pool)}  ${summary}`,
        ...indented(
          columns(rules.map(({ rule, meaning, waits }) => [rule, waits ? yellow(meaning) : meaning])),
        ),
      ]),
      noteLines(notes),
      [`${green("valid:")} the fleet ${fleet.name} has ${plural(pools.length, "pool")}`],
    ),
  );
}

function summaryOf({ spec, provider, leftAlone, lock, deleteLock }: Pool): string {
  return [
    spec && `${spec.plan} on ${provider?.name}${spec.zone ? ` in ${spec.zone}` : ""}`,
    leftAlone && `left alone, because ${leftAlone}`,
    lock ? "locked, so nothing changes" : deleteLock && "delete_lock is set, so nothing is removed",
  ]
    .filter(Boolean)
    .join("; ");
}
