import { Client, ControllerError } from "../client/client.ts";
import type { FleetStatus, PoolStatus } from "../fleet/views.ts";
import { listed, quote, suggest } from "../text/words.ts";
import { BadInput } from "./failure.ts";
import type { RunSet } from "./output.ts";
import { DEFAULT_PORT } from "./settings.ts";
import { nameOf } from "./terminal/pools.ts";

export function connect(): Client {
  const url = process.env.TIDESCALE_URL?.trim() || `http://127.0.0.1:${DEFAULT_PORT}`;
  const token = process.env.TIDESCALE_TOKEN?.trim();
  if (!/^https?:\/\//.test(url) || !URL.canParse(url) || new URL(url).username) {
    throw new BadInput(
      "TIDESCALE_URL must be the controller's address, such as https://tidescale.example.com",
    );
  }
  if (!token)
    throw new BadInput("set TIDESCALE_TOKEN to the controller's token, and TIDESCALE_URL to its address");
  if (/[^ -~]/.test(token))
    throw new BadInput("TIDESCALE_TOKEN has a line break or another character that no token has");
  return new Client(url, token);
}

export interface Found {
  status: PoolStatus;
  runset: RunSet;
}

function poolsIn(fleets: FleetStatus[]): Found[] {
  return fleets.flatMap(({ pools, runset }) => pools.map((status) => ({ status, runset })));
}

/** Every fleet. A name cannot be called unique while some fleet has not answered. */
export async function allFleets(client: Client, pool?: string): Promise<FleetStatus[]> {
  const { fleets, unreachable } = await client.fleets(pool);
  if (unreachable.length > 0)
    throw new ControllerError(`no answer from ${unreachable.join(", ")}; write fleet/pool`);
  return fleets;
}

export function addressOf(name: string): { fleet?: string; pool: string } {
  const [, fleet, pool = name] = /^(.+)\/(.+)$/.exec(name) ?? [];
  return { fleet, pool };
}

/** The pools called `fleet/pool`, or just `pool`. */
export async function poolsNamed(client: Client, name: string): Promise<Found[]> {
  const { fleet, pool } = addressOf(name);
  return poolsIn(fleet ? [await client.fleet(fleet, pool)] : await allFleets(client, pool));
}

export async function findPool(client: Client, name: string): Promise<Found> {
  return theOnly(client, name, await poolsNamed(client, name));
}

async function theOnly(
  client: Client,
  name: string,
  [found, ...others]: Found[],
  otherNames: string[] = [],
): Promise<Found> {
  if (found && others.length === 0) return found;
  if (found) {
    const choices = [found, ...others].map(({ status }) => nameOf(status));
    throw new BadInput(`${quote(name)} is in several fleets; name one of ${choices.join(", ")}`);
  }
  const known = poolsIn(await allFleets(client)).map(({ status }) =>
    name.includes("/") ? nameOf(status) : status.pool,
  );
  throw new BadInput(`there is no pool ${quote(name)}${suggest(name, [...known, ...otherNames])}`);
}

export interface Target {
  fleet: string;
  /** Undefined where the whole fleet is meant. */
  pool?: string;
  /** Of that pool, as it was when it was found. */
  status?: PoolStatus;
  runset: RunSet;
}

/** The pool of this name, or else the fleet; `name/` is always the fleet. */
export async function findTarget(client: Client, name: string): Promise<Target> {
  if (name.endsWith("/")) return findFleet(client, name);
  const pools = await poolsNamed(client, name);
  const fleets = pools.length > 0 ? [] : await fleetsAlone(client);
  const fleet = fleets.find((each) => each.fleet === name);
  if (fleet) return fleet;
  const { status, runset } = await theOnly(
    client,
    name,
    pools,
    fleets.map((each) => each.fleet),
  );
  return { fleet: status.fleet, pool: status.pool, status, runset };
}

/** Without a name, every fleet. */
export async function findTargets(client: Client, name: string | undefined): Promise<Target[]> {
  return name === undefined ? fleetsAlone(client) : [await findTarget(client, name)];
}

/** The fleet of this name. Without a name, the only one. */
export async function findFleet(client: Client, name: string | undefined): Promise<Target> {
  const fleets = await fleetsAlone(client);
  const names = fleets.map(({ fleet }) => fleet);
  const found =
    name === undefined ? fleets.length === 1 && fleets[0] : fleets[names.indexOf(name.replace(/\/$/, ""))];
  if (found) return found;
  if (name !== undefined) throw new BadInput(`there is no fleet ${quote(name)}${suggest(name, names)}`);
  throw new BadInput(fleets.length > 0 ? `name a fleet: ${listed(names)}` : "there is no fleet yet");
}

/** No pool has an empty name, so this asks for none. */
export async function fleetsAlone(client: Client): Promise<Target[]> {
  return (await allFleets(client, "")).map(({ fleet, runset }) => ({ fleet, runset }));
}

/** The requests or proposals that `POOL`, `POOL ID` or a bare `ID` stands for. */
export async function findItems(client: Client, kind: "requests" | "proposals", target: string, id?: string) {
  const named = await poolsNamed(client, target);
  const isId = named.length === 0 && id === undefined && /^[rp]-/.test(target);
  const holders = isId
    ? poolsIn(await allFleets(client)).filter(({ status }) => status[kind].some((item) => item.id === target))
    : named;
  if (isId && holders.length === 0)
    throw new BadInput(`${quote(target)} is not among the open ${kind}; it may have ended`);
  const found = await theOnly(client, target, holders);
  const wanted = isId ? target : id;
  const ids = wanted === undefined ? found.status[kind].map((item) => item.id) : [wanted];
  if (ids.length === 0) throw new BadInput(`${nameOf(found.status)} has no open ${kind}`);
  return { ...found, ids };
}

export async function findItem(client: Client, kind: "requests" | "proposals", target: string, id?: string) {
  const { ids, ...found } = await findItems(client, kind, target, id);
  if (ids.length > 1)
    throw new BadInput(`${nameOf(found.status)} has several open ${kind}; name one of ${ids.join(", ")}`);
  return { ...found, id: ids[0] ?? "" };
}
