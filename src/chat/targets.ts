// Which pool a command means, among the fleets that admit the asker.
import type { Platform } from "../config/chat.ts";
import { askEach } from "../fleet/ask-each.ts";
import type { Asker, Sighting } from "../fleet/commands/chat.ts";
import { Refusal } from "../fleet/commands/refusal.ts";
import type { Fleets } from "../fleet/engine.ts";
import { fullName } from "../fleet/notices/wording.ts";
import { listed, quote, suggest } from "../text/words.ts";
import { type Zone, zoneNamed } from "../time/zone.ts";
import { type Sentence, VERBS } from "./grammar.ts";

export interface Reach {
  fleets: (Sighting & { fleet: string })[];
  /** How many gave no answer. Their names are not the asker's to know. */
  silent: number;
}

export interface Target {
  fleet: string;
  /** Undefined where the fleet is meant. */
  pool?: Sighting["pools"][number];
}

export function zoneOf({ fleets }: Reach, { fleet, pool }: Target): Zone {
  return zoneNamed(pool?.zone ?? fleets.find((each) => each.fleet === fleet)?.zone ?? "UTC");
}

export async function reachOf(fleets: Fleets, asker: Asker, { fleet, name }: Sentence): Promise<Reach> {
  const all = await fleets.names(asker.platform);
  const ask = (names: string[]) =>
    askEach(names, (each) => fleets.get(each).run("lookUp", { asker, word: name }));
  const named = fleet === undefined ? [] : await ask(called(fleet, all));
  const asked = named.length > 0 ? named : await ask(all);
  const admitting = asked.flatMap(({ fleet: each, answer }) => (answer ? { ...answer, fleet: each } : []));
  return { fleets: admitting, silent: asked.length - admitting.length };
}

/** By how an id starts. */
const FATES: Record<string, string> = {
  "r-": "that request has expired or been cancelled",
  "p-": "that proposal has been answered, has changed or has lapsed",
  "e-": "what it warned of has been extended, or has ended",
};

export function targetOf({ fleets, silent }: Reach, { verb, fleet, name }: Sentence): Target | Refusal {
  const names = fleets.map((each) => each.fleet);
  const fleetName = fleet && called(fleet, names)[0];
  if (fleet && !fleetName)
    return new Refusal("not-found", `there is no fleet ${quote(fleet)}${suggest(fleet, names)}`);
  if (name === undefined && fleetName) return { fleet: fleetName };
  if (name === undefined)
    return new Refusal("invalid", `name a pool, as in "${verb} web"; /scale status lists the pools`);
  if (silent > 0)
    return new Refusal(
      "conflict",
      `a fleet gave no answer, so ${quote(name)} may mean several; write fleet/pool`,
    );

  const found = fleets.flatMap((each) => each.pools.map((pool) => ({ fleet: each.fleet, pool })));
  const [only, second] = found;
  if (second) {
    const choices = found.map((each) => fullName({ fleet: each.fleet, pool: each.pool.pool }));
    return new Refusal("conflict", `${quote(name)} may mean several pools; write one of ${listed(choices)}`);
  }
  if (only) return only;
  const [wholeFleet] = fleet ? [] : called(name, names);
  if (wholeFleet) return { fleet: wholeFleet };

  if (/^(all|[+-]?\d.*)$/i.test(name))
    return new Refusal("not-found", `a pool's name has to come before ${quote(name)}`);
  const fate = /^.-[a-z\d]{7,8}$/i.test(name) && FATES[name.slice(0, 2).toLowerCase()];
  if (fate) return new Refusal("not-found", `${name} is not open; ${fate}`);
  // With no verb, the word stood where a verb can.
  const verbs = !fleet && (verb === "request" || verb === "why") ? VERBS : [];
  const known = [...new Set([...fleets.flatMap((each) => each.names), ...verbs])];
  return new Refusal(
    "not-found",
    `there is no pool${verbs.length > 0 ? " or command" : ""} ${quote(name)}${suggest(name, known)}`,
  );
}

/** In any letter case, unless one is spelled just so. */
function called(word: string, names: string[]): string[] {
  return names.includes(word)
    ? [word]
    : names.filter((name) => name.toLowerCase() === word.toLowerCase()).slice(0, 1);
}

/** What a stranger is told. Nobody knows their own ids, and an admin needs them. */
export function admissionOf({ platform, team, user }: Asker): string {
  const key: Record<Platform, string> = { slack: "team", discord: "guild", mattermost: "team" };
  return `chat: { ${platform}: { ${key[platform]}: ${team}, users: { ${user}: operator } } }`;
}
