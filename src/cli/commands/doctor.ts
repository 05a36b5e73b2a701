import type { Client } from "../../client/client.ts";
import type { DoctorCheck, DoctorReport } from "../../fleet/doctor-report.ts";
import { listed, plural } from "../../text/words.ts";
import { loadFleet, poolsOf } from "../fleet-file.ts";
import { type Output, print } from "../output.ts";
import { connect, findTargets, type Target } from "../remote.ts";
import { paint } from "../terminal/paint.ts";
import { paragraphs, table } from "../terminal/table.ts";
import { sharedRunset } from "./status.ts";

type Checked = Target & { file?: string };

/** `target` is a fleet or a pool. Without one, every fleet, or all of the file. */
export async function doctor(target: string | undefined, options: Output & { file?: string }): Promise<void> {
  const inFile = options.file === undefined ? undefined : await targetIn(options.file, target);
  const client = connect();
  const targets = inFile ? [inFile] : await findTargets(client, target);
  const fleets = await reportsOn(client, targets);
  const ok = fleets.every((report) => report.ok);
  await print(options, sharedRunset(targets), { ok, fleets }, () =>
    paragraphs(...fleets.flatMap(describe), [summaryOf(fleets.flatMap(({ checks }) => checks))]),
  );
  if (!ok) process.exitCode = 1;
}

async function targetIn(path: string, target: string | undefined): Promise<Checked> {
  const file = await loadFleet(path);
  const { name, runset, pools } = file.fleet;
  const isWhole = target === undefined || target === `${name}/` || (target === name && !pools.has(target));
  return {
    fleet: name,
    pool: isWhole ? undefined : poolsOf(file, target)[0]?.name,
    runset,
    file: file.document,
  };
}

/** One at a time, because fleets can share a cloud account and its rate limit. */
async function reportsOn(client: Client, targets: Checked[]): Promise<DoctorReport[]> {
  const reports: DoctorReport[] = [];
  for (const { fleet, pool, file } of targets) reports.push(await client.doctor(fleet, { pool, file }));
  return reports;
}

/** A table for each provider. */
function describe({ fleet, checks }: DoctorReport): string[][] {
  const { bold, dim, green, yellow, red, cyan } = paint();
  const colours = { ok: green, warning: yellow, failed: red, unchecked: cyan };
  return [...new Set(checks.map(({ provider }) => provider))].map((provider) => {
    const own = checks.filter((check) => check.provider === provider);
    const everyPool = [...new Set(own.flatMap(({ pools }) => pools))];
    const rows = own.map(({ status, check, subject, message, pools }) => {
      const concerned = pools.length < everyPool.length ? dim(` [${listed(pools)}]`) : "";
      return [
        colours[status](status),
        check,
        subject,
        (status === "ok" ? dim(message) : message) + concerned,
      ];
    });
    return [
      `${bold(`${fleet} on ${provider}`)}: ${listed(everyPool)}`,
      ...table(["status", "check", "subject", "finding"], rows),
    ];
  });
}

function summaryOf(checks: DoctorCheck[]): string {
  if (checks.length === 0) return "Nothing was checked: there is no pool with a provider.";
  const count = (wanted: DoctorCheck["status"]) => checks.filter(({ status }) => status === wanted).length;
  if (count("ok") === checks.length) return `All ${checks.length} checks passed.`;
  const parts = [
    count("failed") > 0 && `${count("failed")} failed`,
    count("warning") > 0 && plural(count("warning"), "warning"),
    count("unchecked") > 0 && `${count("unchecked")} could not be checked`,
    `${count("ok")} passed`,
  ];
  return `${plural(checks.length, "check")}: ${parts.filter(Boolean).join(", ")}.`;
}
