// SEEDS sets how many seeds run, and FIRST_SEED where they start. One seed alone also prints its story.
import { expect, test } from "vitest";
import { HOUR, iso } from "../../src/time/units.ts";
import { START } from "../support/rig.ts";
import { dump } from "../support/sqlite.ts";
import { simulate } from "./run.ts";

const SEEDS = Number(process.env.SEEDS ?? 180);
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 1);

function storyOf({ logs, network }) {
  const subject = ({ kind, input }) =>
    kind === "create" || kind === "find" ? `${input.name} x${input.count}` : JSON.stringify(input);
  return [
    ...logs.map(({ at, pool = "", message }) => `${at} ${pool}: ${message}`),
    ...network.calls.map(
      (call) => `${iso(call.at)} > ${call.cloud} ${call.kind} ${subject(call)} ${JSON.stringify(call.fate)}`,
    ),
  ].sort();
}

test(`the promises hold through ${SEEDS} seeds of faults`, { timeout: 0 }, async () => {
  const failures = [];
  const totals = { hours: 0, calls: 0, changes: 0 };
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
    const { rig, breaches } = await simulate(seed);
    if (breaches.length > 0) failures.push(`FIRST_SEED=${seed} SEEDS=1: ${breaches[0]}`);
    if (SEEDS === 1) console.log(storyOf(rig).join("\n"));
    totals.hours += (rig.clock.now() - START) / HOUR;
    totals.calls += rig.network.calls.length;
    totals.changes += rig.network.changes().length;
    rig.host.database.close();
  }
  if (process.env.SEEDS) console.log(totals);
  expect(failures).toEqual([]);
});

test.each([3, 4])("seed %i replays exactly", async (seed) => {
  const [first, second] = [(await simulate(seed)).rig, (await simulate(seed)).rig];
  expect(storyOf(second)).toEqual(storyOf(first));
  expect(dump(second.host.database)).toBe(dump(first.host.database));
});
