import type { Sql } from "../ports.ts";
import { FLEET_MIGRATIONS, migrate } from "./migrations.ts";
import type {
  AccountRecord,
  EventRecord,
  FleetRecord,
  IntentRecord,
  LookupRecord,
  PoolRecord,
  RequestRecord,
  ServerRecord,
} from "./records.ts";
import { Table } from "./table.ts";

const KEPT_REVISIONS = 20;
const KEPT_EVENTS = 10_000;

export interface Revision {
  number: number;
  applied_at: number;
  actor: string;
  document: string;
}

export interface EventQuery {
  pool?: string;
  after?: number;
  before?: number;
  limit: number;
}

/** The scope of tables that have only one. */
export const ALL = "";

/** One fleet's SQLite database. */
export class Store {
  readonly fleet: Table<FleetRecord>;
  readonly pools: Table<PoolRecord>;
  readonly accounts: Table<AccountRecord>;
  /** Scoped by pool. */
  readonly requests: Table<RequestRecord>;
  readonly servers: Table<ServerRecord>;
  readonly intents: Table<IntentRecord>;
  /** Scoped by account. */
  readonly lookups: Table<LookupRecord>;

  readonly #sql: Sql;
  #undo: (() => void)[] | undefined;

  constructor(sql: Sql) {
    migrate(sql, FLEET_MIGRATIONS);
    this.#sql = sql;
    const table = <Item extends object>(name: string) =>
      new Table<Item>(sql, name, (undo) => this.#undo?.push(undo));
    this.fleet = table("fleet");
    this.pools = table("pools");
    this.accounts = table("accounts");
    this.requests = table("requests");
    this.servers = table("servers");
    this.intents = table("intents");
    this.lookups = table("lookups");
  }

  /** All or nothing, in memory as on disk. */
  transaction<Result>(work: () => Result): Result {
    if (this.#undo) return work();
    this.#undo = [];
    try {
      return this.#sql.transaction(work);
    } catch (error) {
      for (const undo of this.#undo.reverse()) undo();
      throw error;
    } finally {
      this.#undo = undefined;
    }
  }

  latestRevision(): Revision | undefined {
    return this.#sql.run<Revision>("SELECT * FROM revisions ORDER BY number DESC LIMIT 1")[0];
  }

  addRevision({ number, applied_at, actor, document }: Revision): void {
    this.#sql.run("INSERT INTO revisions VALUES (?, ?, ?, ?)", number, applied_at, actor, document);
    this.#sql.run("DELETE FROM revisions WHERE number <= ?", number - KEPT_REVISIONS);
  }

  addEvent({ at, pool, kind, actor, message }: Omit<EventRecord, "id">): void {
    const insert = "INSERT INTO events (at, pool, kind, actor, message) VALUES (?, ?, ?, ?, ?) RETURNING id";
    const id = this.#sql.run<{ id: number }>(insert, at, pool, kind, actor, message)[0]?.id ?? 0;
    if (id > KEPT_EVENTS) this.#sql.run("DELETE FROM events WHERE id <= ?", id - KEPT_EVENTS);
  }

  /** Oldest first: the first events past `after`, or else the last ones. */
  events({ pool, after, before = Number.MAX_SAFE_INTEGER, limit }: EventQuery): EventRecord[] {
    const query = `SELECT * FROM events WHERE id > ? AND id < ? AND (? IS NULL OR pool = ?)
      ORDER BY id ${after === undefined ? "DESC" : "ASC"} LIMIT ?`;
    const events = this.#sql.run<EventRecord>(query, after ?? 0, before, pool ?? null, pool ?? null, limit);
    return events.sort((a, b) => a.id - b.id);
  }
}
