import * as z from "zod";
import { optional, section, text } from "../../config/fields.ts";
import { OWNERSHIP } from "../../providers/labels.ts";
import { digestOf } from "../../text/digest.ts";
import { listed, plural } from "../../text/words.ts";
import { iso } from "../../time/units.ts";
import type { FleetState } from "../fleet.ts";
import { HOLDS } from "../limits.ts";
import { stranger } from "../pass/life.ts";
import type { PoolState } from "../pool.ts";
import { namesOf } from "../problems.ts";
import { planOf, survey } from "../survey.ts";
import type { AdoptAnswer } from "../views.ts";
import { type Candidate, Choice, findCandidates, obstacleTo } from "./candidates.ts";
import { type FleetInput, findPool, onPool, type PoolInput, parseBody, Refusal } from "./refusal.ts";
import { statusOf } from "./status.ts";

export const Adopt = section({
  ...Choice,
  plan: optional(text).describe("The `plan` of a dry run. Needed where adopting leads to a removal"),
});

export interface AdoptInput extends FleetInput {
  /** Without one, every pool takes back the servers that carry its name. */
  pool?: string;
  dryRun?: boolean;
  /** Whether the actor may choose servers that do not carry this fleet's label. The pool could then delete them. */
  mayChoose: boolean;
}

/** Makes existing servers count as a pool's from now on. The alarm's pass then labels them. */
export async function adopt(fleet: FleetState, input: AdoptInput): Promise<AdoptAnswer | Refusal> {
  const asked = parseBody(Adopt, input.body);
  if (asked instanceof Refusal) return asked;
  const only = input.pool === undefined ? undefined : findPool(fleet, input.pool);
  if (only instanceof Refusal) return only;
  if ((asked.ids || asked.labels) && !input.mayChoose)
    return new Refusal("forbidden", "only an unscoped admin may adopt servers by label or id");

  const { revision } = fleet.current ?? {};
  const found = await findCandidates(fleet, only, asked);
  if (found instanceof Refusal) return found;
  const choose = () => found.filter((candidate) => !isMember(candidate) && !obstacleTo(candidate));
  const planned = plansOf(fleet, choose());
  const plan = (await digestOf(essenceOf(planned))).slice(0, 16);

  // Other commands and the pass have run during each await.
  const chosen = choose();
  const pools = plansOf(fleet, chosen);
  if (revision !== fleet.current?.revision || essenceOf(pools) !== essenceOf(planned))
    return new Refusal("conflict", "the fleet changed while its cloud was being asked; try again");
  const skipped = found.flatMap((candidate) => (isMember(candidate) ? [] : (obstacleTo(candidate) ?? [])));
  if (asked.ids && skipped.length > 0) return new Refusal("conflict", skipped.slice(0, 10).join("; "));
  if (fleet.roomFor(chosen.length) < chosen.length)
    return new Refusal("conflict", `that would take the fleet over its limit of ${HOLDS.servers} servers`);

  const answer = { fleet: fleet.name, dry_run: input.dryRun === true, plan, pools, skipped };
  if (input.dryRun) return answer;
  const refusal = unseenRisk(answer, asked.plan);
  if (!refusal) commit(fleet, chosen, input.actor);
  return refusal ?? answer;
}

/** Gives up on the servers that have not been labelled. */
export const cancelAdoption = onPool(z.unknown(), (pool, _, { actor }: PoolInput, now) => {
  const untouched = pool.adoptees().filter(({ adoption }) => adoption?.labels === "theirs");
  if (untouched.length === 0)
    return new Refusal("not-found", `${pool.name} has no adopted server that is still unlabelled`);
  for (const { id } of untouched) pool.fleet.store.servers.delete(pool.name, id);
  // They hold the pool still again, until a listing knows better.
  const foreign = untouched.filter(({ adoption }) => adoption?.formerOwner).length;
  pool.update({ foreign: pool.record.foreign + foreign });
  pool.event("cancelled", `the adoption of ${namesOf(untouched)} was cancelled`, actor);
  return statusOf(pool, now);
});

function isMember({ pool, server }: Candidate): boolean {
  return (pool.server(server.id)?.state ?? "gone") !== "gone";
}

function byPool(candidates: Candidate[]): [PoolState, Candidate["server"][]][] {
  const groups = Map.groupBy(candidates, ({ pool }) => pool);
  return [...groups].map(([pool, group]) => [pool, group.map(({ server }) => server)]);
}

function enrol(pool: PoolState, servers: Candidate["server"][], now: number): void {
  for (const server of servers) {
    const adoption = { formerOwner: server.labels[OWNERSHIP.owner], labels: "theirs" as const };
    pool.putServer({ ...stranger(server, now), adoption });
  }
  // A surplus that adopting makes is no fall of the count, so it is no reason to delete a stopped server.
  const foreign = servers.filter(({ labels }) => labels[OWNERSHIP.pool] === pool.name).length;
  pool.update({ owed: 0, foreign: Math.max(0, pool.record.foreign - foreign) });
}

function plansOf({ store, ports }: FleetState, chosen: Candidate[]): AdoptAnswer["pools"] {
  const now = ports.clock.now();
  return store.rehearse(() =>
    byPool(chosen).map(([pool, servers]) => {
      const has = pool.present().length;
      enrol(pool, servers, now);
      // The plan is for when nothing holds the pool any more.
      pool.update({ foreign: 0 });
      const surveyed = survey(pool, now);
      return {
        pool: pool.name,
        servers: has,
        adopt: servers.map(({ id, name, status, createdAt }) => ({
          id,
          name,
          status,
          created: iso(createdAt),
        })),
        desired: surveyed?.target.desired ?? null,
        ...planOf(pool, surveyed),
        waits: pool.isHeld(now),
      };
    }),
  );
}

/** What a person agrees to: which servers are taken, and which are then lost. */
function essenceOf(pools: AdoptAnswer["pools"]): string {
  const lines = pools.map(({ pool, adopt, remove }) => [
    pool,
    adopt.map(({ id }) => id).sort(),
    remove.toSorted(),
  ]);
  return JSON.stringify(lines.sort());
}

function unseenRisk({ plan, pools }: AdoptAnswer, seen: string | undefined): Refusal | undefined {
  if (seen === plan) return undefined;
  if (seen)
    return new Refusal("stale", "the servers have changed since that plan was shown; look at it again");
  const removed = pools.flatMap(({ remove }) => remove);
  if (removed.length === 0) return undefined;
  const risk = `${plural(removed.length, "server")} would then be removed (${listed(removed)})`;
  return new Refusal("conflict", `${risk}; to agree, send the plan that ?dry_run=true gives`);
}

function commit(fleet: FleetState, chosen: Candidate[], actor: string): void {
  fleet.store.transaction(() => {
    for (const [pool, servers] of byPool(chosen)) {
      enrol(pool, servers, fleet.ports.clock.now());
      // A fresh listing says whether other owners' servers remain, before anything is created.
      pool.account?.update({ listedAt: undefined });
      pool.event("adopting", `adopting ${namesOf(servers)}`, actor);
      pool.touch();
    }
  });
}
