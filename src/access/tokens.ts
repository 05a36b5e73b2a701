import { timingSafeEqual } from "hono/utils/buffer";
import { parseBody, parseJson, Refusal, type Result, resultOf } from "../fleet/commands/refusal.ts";
import type { Ports } from "../fleet/ports.ts";
import { DIRECTORY_MIGRATIONS, migrate } from "../fleet/store/migrations.ts";
import { ALL } from "../fleet/store/store.ts";
import { Tables } from "../fleet/store/tables.ts";
import { endOf } from "../policy/admission.ts";
import { digestOf } from "../text/digest.ts";
import { Fault } from "../text/fault.ts";
import { quote, suggest } from "../text/words.ts";
import { HOUR, iso } from "../time/units.ts";
import { UTC } from "../time/zone.ts";
import type { Grant } from "./grant.ts";
import {
  type IssuedToken,
  MOST_TOKENS,
  NewToken,
  type TokenList,
  type TokenRecord,
  TokenSnapshot,
  type TokenView,
} from "./schemas.ts";

/** The prefix lets secret scanners find one. The id is public, and the rest is 256 random bits. */
const TOKEN = /^tidescale_([\da-f]{16})_[\da-f]{64}$/;

export function idOf(token: string): string | undefined {
  return TOKEN.exec(token)?.[1];
}

/** Runs a method of `Tokens`, wherever they are kept. */
export type TokenDesk = <Name extends keyof Tokens>(
  name: Name,
  input: Parameters<Tokens[Name]>[0],
) => Promise<Result<Exclude<Awaited<ReturnType<Tokens[Name]>>, Refusal>>>;

export function deskOf(tokens: Tokens): TokenDesk {
  return async (name, input) => resultOf(await tokens[name](input as never)) as never;
}

/** The tokens that admins have issued. Only a hash of each is kept; with that much randomness it needs no salt. */
export class Tokens {
  readonly #tables: Tables;
  readonly #records;
  readonly #now: () => number;
  readonly #log: Ports["log"];

  constructor({ sql, log, now }: Pick<Ports, "sql" | "log"> & { now(): number }) {
    migrate(sql, DIRECTORY_MIGRATIONS);
    this.#tables = new Tables(sql);
    this.#records = this.#tables.table<TokenRecord>("tokens");
    this.#now = now;
    this.#log = log;
  }

  async issue({ actor, body }: { actor: string; body: unknown }): Promise<IssuedToken | Refusal> {
    const asked = parseBody(NewToken, body);
    if (asked instanceof Refusal) return asked;
    const { name, role, scope = null } = asked;
    if (role === "admin" && scope?.some((entry) => entry.includes("/")))
      return new Refusal(
        "invalid",
        "an admin applies whole fleets, so its scope cannot name a pool; use the role operator",
      );
    const id = randomHex(8);
    const token = `tidescale_${id}_${randomHex(32)}`;
    const sha256 = await digestOf(token);

    const now = this.#now();
    const until = endOf(asked, UTC, now, now);
    if (until instanceof Fault) return new Refusal("invalid", until.cause);
    const record = {
      id,
      name,
      role,
      scope,
      sha256,
      created_at: iso(now),
      created_by: actor,
      expires_at: until === undefined ? null : iso(until),
      revoked_at: null,
      revoked_by: null,
      last_used_at: null,
    };
    const refusal = this.#obstacleTo([record]);
    if (refusal) return refusal;
    this.#add([record]);
    this.#note(
      actor,
      `token ${name} (${id}) was issued as ${role} of ${scope?.join(", ") ?? "the whole controller"}`,
    );
    return { ...this.#view(record), token };
  }

  async verify({ id, sha256 }: { id: string; sha256: string }): Promise<Grant | Refusal> {
    const isGenuine = await timingSafeEqual(this.#records.in(ALL).get(id)?.sha256 ?? "", sha256);
    // Read after the await, so that a revocation during it holds.
    const record = this.#records.in(ALL).get(id);
    if (!isGenuine || !record) return new Refusal("unknown-token", "the token is not valid");
    const { name, role, scope, state, revoked_at, expires_at, last_used_at } = this.#view(record);
    if (state !== "active")
      return new Refusal(
        "unknown-token",
        `the token ${name} ${revoked_at ? `was revoked at ${revoked_at}` : `expired at ${expires_at}`}`,
      );
    const now = this.#now();
    if (!last_used_at || now - Date.parse(last_used_at) >= HOUR)
      this.#records.put(ALL, id, { ...record, last_used_at: iso(now) });
    return { name, role, scope };
  }

  list(_: object): TokenList {
    return { tokens: this.#all().map((record) => this.#view(record)) };
  }

  /** `id` can also be a name. */
  revoke({ actor, id }: { actor: string; id: string }): TokenView | Refusal {
    const record =
      this.#records.in(ALL).get(id) ??
      this.#live().find(({ name }) => name === id) ??
      this.#all().findLast(({ name }) => name === id);
    if (!record) {
      // What was sent may be a token itself, so a long one is not repeated.
      const names = this.#live().map(({ name }) => name);
      return new Refusal(
        "not-found",
        `there is no token ${id.length < 64 ? quote(id) + suggest(id, names) : "of that name or id"}`,
      );
    }
    if (record.revoked_at) return this.#view(record);
    const revoked = { ...record, revoked_at: iso(this.#now()), revoked_by: actor };
    this.#records.put(ALL, record.id, revoked);
    this.#note(actor, `token ${record.name} (${record.id}) was revoked`);
    return this.#view(revoked);
  }

  export(_: object): TokenSnapshot {
    return { tokens: this.#all() };
  }

  /** A token that is known here stays as it is, so an import never undoes a revocation made here. */
  import({
    actor,
    file,
    dryRun,
  }: {
    actor: string;
    file: Uint8Array;
    dryRun?: boolean;
  }): TokenList | Refusal {
    const snapshot = parseJson(TokenSnapshot, file);
    if (snapshot instanceof Refusal) return snapshot;
    const added = snapshot.tokens.filter(({ id }) => !this.#records.in(ALL).has(id));
    const refusal = this.#obstacleTo(added);
    if (refusal) return refusal;
    if (!dryRun) {
      this.#add(added);
      for (const { name, id } of added) this.#note(actor, `token ${name} (${id}) was imported`);
    }
    return { tokens: added.map((record) => this.#view(record)) };
  }

  #obstacleTo(added: TokenRecord[]): Refusal | undefined {
    const live = this.#live([...this.#all(), ...added]);
    if (live.length > MOST_TOKENS)
      return new Refusal("conflict", `the limit is ${MOST_TOKENS} active tokens; revoke some`);
    const [[clash] = []] = [...Map.groupBy(live, ({ name }) => name.toLowerCase()).values()].filter(
      ({ length }) => length > 1,
    );
    return (
      clash &&
      new Refusal(
        "conflict",
        `an active token is named ${clash.name} already; revoke it, or choose another name`,
      )
    );
  }

  #add(records: TokenRecord[]): void {
    this.#tables.transaction(() => {
      for (const record of records) this.#records.put(ALL, record.id, record);
      const ended = this.#all().filter((record) => this.#view(record).state !== "active");
      for (const { id } of ended.slice(0, -MOST_TOKENS)) this.#records.delete(ALL, id);
    });
  }

  /** Oldest first. */
  #all(): TokenRecord[] {
    return [...this.#records.in(ALL).values()].sort(
      (a, b) => Date.parse(a.created_at) - Date.parse(b.created_at),
    );
  }

  #live(records = this.#all()): TokenRecord[] {
    return records.filter((record) => this.#view(record).state === "active");
  }

  #view({ sha256: _, ...facts }: TokenRecord): TokenView {
    const hasExpired = facts.expires_at !== null && Date.parse(facts.expires_at) <= this.#now();
    return { ...facts, state: (facts.revoked_at && "revoked") || (hasExpired ? "expired" : "active") };
  }

  #note(actor: string, message: string): void {
    this.#log({ level: "info", kind: "token", actor, message });
  }
}

function randomHex(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");
}
