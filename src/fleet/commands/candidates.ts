// Which servers an adoption means, and which of them it may take.
import * as z from "zod";
import { mapOf, matching, oneOrMany, text } from "../../config/fields.ts";
import { OWNERSHIP } from "../../providers/labels.ts";
import { type CloudServer, type Failure, hasLabels } from "../../providers/provider.ts";
import { listed, quote } from "../../text/words.ts";
import type { Account } from "../account.ts";
import type { FleetState } from "../fleet.ts";
import { HOLDS } from "../limits.ts";
import type { PoolState } from "../pool.ts";
import { Inquiry } from "./inquiry.ts";
import { Refusal } from "./refusal.ts";

const MOST_IDS = 200;
const MOST_LABELS = 10;
const AUTO_SCALING_GROUP = "aws:autoscaling:groupName";

export const Choice = {
  labels: z
    .optional(
      mapOf(text.pipe(z.string().max(256))).refine(
        (labels) => Object.keys(labels).length > 0 && Object.keys(labels).length <= MOST_LABELS,
        `must have 1 to ${MOST_LABELS} labels`,
      ),
    )
    .describe("Servers that have all of these labels"),
  ids: z.optional(
    oneOrMany(
      matching(/^([1-9]\d{0,15}|i-[\da-f]{8,17})$/, "a server's id, such as 4711 or i-0abc1234"),
    ).refine((ids) => ids.length > 0 && ids.length <= MOST_IDS, `must have 1 to ${MOST_IDS} ids`),
  ),
};

export interface Candidate {
  pool: PoolState;
  server: CloudServer;
}

/** With neither labels nor ids, the servers that carry a pool's name and another owner. */
export async function findCandidates(
  fleet: FleetState,
  pool: PoolState | undefined,
  { labels, ids }: z.output<z.ZodObject<typeof Choice>>,
): Promise<Candidate[] | Refusal> {
  const inquiry = new Inquiry(fleet.ports);
  if (!labels && !ids) return findForeign(inquiry, fleet, pool);
  if (labels && ids) return new Refusal("invalid", "give labels or ids, not both");
  if (!pool) return new Refusal("invalid", "adopting by label or id needs a pool to adopt into");
  if (!pool.account) return new Refusal("conflict", `${pool.name} has no provider`);
  if (pool.record.dropped)
    return new Refusal("conflict", `${pool.name} has been dropped from the fleet file`);
  const servers = await (ids
    ? withIds(inquiry, pool.account, [...new Set(ids)])
    : withLabels(inquiry, pool.account, labels ?? {}));
  if (servers instanceof Refusal) return servers;
  // Those with our own labels are for the pool's listing to find.
  return servers.filter((server) => !hasLabels(server, pool.labels)).map((server) => ({ pool, server }));
}

/** Why the pool cannot have the server. */
export function obstacleTo({ pool, server }: Candidate): string | undefined {
  const { fleet, config } = pool;
  const { labels, name, id } = server;
  const { [OWNERSHIP.fleet]: theirFleet = fleet.name, [AUTO_SCALING_GROUP]: group } = labels;
  if (config.lock) return `${name} cannot join ${pool.name}, where lock is set`;
  if (config.leftAlone) return `${name} cannot join ${pool.name}, which is left alone: ${config.leftAlone}`;
  if (group) return `${name} is in the Auto Scaling group ${quote(group)}; detach it first`;
  if (theirFleet !== fleet.name)
    return `${name} belongs to the fleet ${quote(theirFleet)}; release it there, or take its tidescale labels off`;
  const holder = [...fleet.pools.values()].find((other) => {
    const known = other.server(id);
    return other !== pool && (known ? known.state !== "gone" : hasLabels(server, other.labels));
  });
  return holder && `${name} belongs to the pool ${holder.name}`;
}

async function findForeign(inquiry: Inquiry, fleet: FleetState, only: PoolState | undefined) {
  const candidates: Candidate[] = [];
  const labels = { [OWNERSHIP.fleet]: fleet.name, ...(only && { [OWNERSHIP.pool]: only.name }) };
  for (const account of [...fleet.accounts.values()].filter((each) => !only || only.account === each)) {
    const servers = await withLabels(inquiry, account, labels);
    if (servers instanceof Refusal) return servers;
    for (const server of servers) {
      const pool = fleet.pools.get(server.labels[OWNERSHIP.pool] ?? "");
      if (pool?.account === account && !hasLabels(server, pool.labels)) candidates.push({ pool, server });
    }
  }
  return candidates;
}

async function withLabels(inquiry: Inquiry, account: Account, labels: Record<string, string>) {
  const servers = new Map<string, CloudServer>();
  let cursor: string | undefined;
  do {
    const outcome = await inquiry.ask(account, (provider) => provider.list(labels, cursor));
    if (outcome.kind !== "ok") return unanswered(account, outcome);
    // A cloud reads wildcards and operators into a label, where the person meant text.
    for (const server of outcome.value.servers) {
      if (hasLabels(server, labels) && server.status !== "deleting") servers.set(server.id, server);
    }
    if (servers.size > HOLDS.servers)
      return new Refusal("invalid", `over ${HOLDS.servers} servers have those labels`);
    cursor = outcome.value.next;
  } while (cursor !== undefined);
  return [...servers.values()];
}

async function withIds(inquiry: Inquiry, account: Account, ids: string[]) {
  const servers: CloudServer[] = [];
  const size = account.provider.traits.batch.inspect;
  for (let start = 0; start < ids.length; start += size) {
    const outcome = await inquiry.ask(account, (provider) =>
      provider.inspect(ids.slice(start, start + size)),
    );
    if (outcome.kind !== "ok") return unanswered(account, outcome);
    for (const seen of outcome.value)
      if (seen.status !== "gone" && seen.status !== "deleting") servers.push(seen);
  }
  const absent = ids.filter((id) => !servers.some((server) => server.id === id));
  return absent.length > 0
    ? new Refusal("invalid", `${account.name} has no server ${listed(absent)}`)
    : servers;
}

function unanswered(account: Account, { kind, message }: Failure): Refusal {
  return new Refusal(
    kind === "invalid" ? "invalid" : "cloud",
    `cannot ask ${account.name} for the servers: ${message}`,
  );
}
