import type { Pool } from "../../config/model.ts";
import { waitsOf } from "../../policy/meaning.ts";
import { factsOnApplying } from "../../policy/start.ts";
import { type Change, serverHours, timeline } from "../../policy/timeline.ts";
import { plural } from "../../text/words.ts";
import { parseDuration } from "../../time/duration.ts";
import { DAY, iso } from "../../time/units.ts";
import { BadInput } from "../failure.ts";
import { loadFleet, poolsOf } from "../fleet-file.ts";
import { instantFlag } from "../instant.ts";
import { type Output, print } from "../output.ts";
import { chart, peakOf, type Span, sparkline } from "../terminal/chart.ts";
import { paint } from "../terminal/paint.ts";
import { columns, indented, paragraphs, table } from "../terminal/table.ts";

interface Options extends Output {
  from?: string;
  to: string;
  pool?: string;
  approved?: boolean;
}

interface Preview {
  pool: Pool;
  span: Span;
  changes: Change[];
  hours: number;
}

const LONGEST_SPAN_MS = 3660 * DAY;
const MOST_STEPS = 3_000_000;
const MOST_CHARTS = 6;
const LISTED_CHANGES = 12;

export async function preview(path: string, options: Options): Promise<void> {
  const spanIn = spanFlags(options);
  const file = await loadFleet(path);
  let steps = 0;
  const previews = poolsOf(file, options.pool).map((pool): Preview => {
    const span = spanIn(pool);
    const facts = factsOnApplying(pool, span.from, options.approved);
    const changes: Change[] = [];
    for (const change of timeline(pool, facts, span.from, span.to)) {
      if (++steps > MOST_STEPS)
        throw new BadInput(`there are over ${MOST_STEPS} changes; shorten the span or name a --pool`);
      changes.push(change);
    }
    return { pool, span, changes, hours: Math.round(serverHours(changes, span.to) * 1e6) / 1e6 };
  });
  // Only JSON and YAML need the steps as text.
  const toJSON = () => ({
    pools: previews.map(({ pool, changes, hours }) => ({
      pool: pool.name,
      steps: changes.map(({ at, desired }) => ({ at: iso(at), desired })),
      server_hours: hours,
    })),
  });
  await print(options, file.fleet.runset, { toJSON }, () => draw(previews, options.approved ?? false));
}

function spanFlags(options: Options): (pool: Pool) => Span {
  const fromIn = instantFlag("--from", options.from, "start");
  const length = parseDuration(options.to);
  const toIn = typeof length === "number" ? undefined : instantFlag("--to", options.to, "end");
  return ({ zone }) => {
    const from = fromIn(zone);
    const to = toIn?.(zone) ?? from + Number(length);
    if (to <= from)
      throw new BadInput(`--to (${zone.format(to)}) must be after --from (${zone.format(from)})`);
    if (to - from > LONGEST_SPAN_MS) throw new BadInput("a preview covers ten years at most");
    return { from, to, zone };
  };
}

function draw(previews: Preview[], approved: boolean): string {
  const { dim, yellow } = paint();
  const width = Math.max(40, Math.min(process.stdout.columns || 88, 172) - 2);
  const waiting = previews.some(({ pool }) => pool.rules.some((rule) => waitsOf(rule, pool) === "approval"));
  const hint =
    waiting && !approved
      ? [`${yellow("note:")} manual rules wait for approval; --approved shows them in force`]
      : [];
  if (previews.length <= MOST_CHARTS) return paragraphs(...previews.map((one) => drawPool(one, width)), hint);
  const rows = previews.map(({ pool, span, changes, hours }) => [
    pool.name,
    sparkline(changes, span, Math.max(20, width - 44)),
    pool.leftAlone ? null : peakOf(changes),
    Math.round(hours),
  ]);
  return paragraphs(
    table(["pool", "timeline", "peak", "server-hours"], rows),
    [dim("--pool draws one in full")],
    hint,
  );
}

function drawPool({ pool, span, changes, hours }: Preview, width: number): string[] {
  const { bold, dim } = paint();
  const { from, to, zone } = span;
  if (pool.leftAlone) return [`${bold(pool.name)}  left alone, because ${pool.leftAlone}`];
  const listed = changes.slice(0, LISTED_CHANGES).map(({ at, desired }) => [zone.format(at), desired]);
  const unlisted = changes.length - listed.length;
  return [
    `${bold(pool.name)}  ${zone.format(from)} to ${zone.format(to)} (${zone.name})`,
    ...chart(changes, span, width),
    "",
    ...indented([
      ...columns(listed),
      ...(unlisted > 0 ? [dim(`and ${plural(unlisted, "more change")}; --json lists them all`)] : []),
      `${Math.round(hours * 10) / 10} server-hours, peak ${peakOf(changes)}`,
    ]),
  ];
}
