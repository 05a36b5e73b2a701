import { HOLDS } from "../limits.ts";
import type { Sql } from "../ports.ts";
import type { EventRecord } from "./records.ts";

export interface Revision {
  number: number;
  applied_at: number;
  actor: string;
  document: string;
}

export interface EventQuery {
  /** Only the events of these pools. */
  pools?: string[];
  kinds?: string[];
  actor?: string;
  after?: number;
  before?: number;
  limit: number;
}

/** A fleet's latest revisions and events. A row never changes, so adding one that is there does nothing. */
export class History {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** Without a number, the latest. */
  revision(number?: number): Revision | undefined {
    const query = "SELECT * FROM revisions WHERE number = coalesce(?, (SELECT max(number) FROM revisions))";
    return this.#sql.run<Revision>(query, number ?? null)[0];
  }

  revisions(): Omit<Revision, "document">[] {
    return this.#sql.run("SELECT number, applied_at, actor FROM revisions ORDER BY number");
  }

  addRevision({ number, applied_at, actor, document }: Revision): void {
    this.#sql.run("INSERT OR IGNORE INTO revisions VALUES (?, ?, ?, ?)", number, applied_at, actor, document);
    this.#sql.run(
      "DELETE FROM revisions WHERE number <= (SELECT max(number) FROM revisions) - ?",
      HOLDS.revisions,
    );
  }

  addEvent({ id, at, pool, kind, actor, message }: Omit<EventRecord, "id"> & { id?: number }): void {
    const insert = "INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?) RETURNING id";
    const text = message.slice(0, HOLDS.eventCharacters);
    const added = this.#sql.run<{ id: number }>(insert, id ?? null, at, pool, kind, actor, text)[0]?.id ?? 0;
    if (added > HOLDS.events) this.#sql.run("DELETE FROM events WHERE id <= ?", added - HOLDS.events);
  }

  /** Oldest first: the first events past `after`, or else the last ones. */
  events({ pools, kinds, actor, after, before = Number.MAX_SAFE_INTEGER, limit }: EventQuery): EventRecord[] {
    const query = `SELECT * FROM events WHERE id > ? AND id < ?
      AND (? IS NULL OR pool IN (SELECT value FROM json_each(?)))
      AND (? IS NULL OR kind IN (SELECT value FROM json_each(?)))
      AND (? IS NULL OR actor = ?)
      ORDER BY id ${after === undefined ? "DESC" : "ASC"} LIMIT ?`;
    const filters = [pools && JSON.stringify(pools), kinds && JSON.stringify(kinds), actor].flatMap(
      (value) => [value ?? null, value ?? null],
    );
    return this.#sql
      .run<EventRecord>(query, after ?? 0, before, ...filters, limit)
      .sort((a, b) => a.id - b.id);
  }
}
