import { listed } from "../text/words.ts";

/** Each can do all that the one before it can. */
export const ROLES = ["viewer", "operator", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** What the holder of a token may do. */
export interface Grant {
  name: string;
  role: Role;
  /** Each entry is `fleet` or `fleet/pool`. Null is the whole controller. */
  scope: string[] | null;
}

export const ADMIN: Grant = { name: "admin", role: "admin", scope: null };

/** What a scope has to cover. With `part` or `any`, the answer is cut down to the scope instead. */
export type Reach = "controller" | "fleet" | "pool" | "part" | "any";
export type Need = `${Role} of ${Reach}`;

/** The pools of a fleet that a grant covers. Undefined is the whole fleet. */
export function poolsIn({ scope }: Grant, fleet: string): string[] | undefined {
  if (!scope || scope.includes(fleet)) return undefined;
  return scope.filter((entry) => entry.startsWith(`${fleet}/`)).map((entry) => entry.slice(fleet.length + 1));
}

export function seesFleet(grant: Grant, fleet: string): boolean {
  return poolsIn(grant, fleet)?.length !== 0;
}

/** Why the grant does not meet the need. It says nothing of whether the fleet or pool exists. */
export function shortfallOf(grant: Grant, need: Need, fleet: string, pool: string): string | undefined {
  const [role, reach] = need.split(" of ") as [Role, Reach];
  const token = `the token ${grant.name}`;
  if (ROLES.indexOf(grant.role) < ROLES.indexOf(role))
    return `this takes the role ${role}, and ${token} has the role ${grant.role}`;
  const pools = poolsIn(grant, fleet);
  const lacking = {
    controller: "this takes a token with no scope",
    fleet: pools && `this takes the whole fleet ${fleet}`,
    pool: pools?.includes(pool) === false && `this takes the pool ${fleet}/${pool}`,
    part: !seesFleet(grant, fleet) && `this takes the fleet ${fleet} or one of its pools`,
    any: false,
  }[reach];
  return grant.scope && lacking ? `${lacking}, and ${token} covers only ${listed(grant.scope)}` : undefined;
}
