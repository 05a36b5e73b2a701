import { HOLDS } from "../limits.ts";
import type { Sql } from "../ports.ts";

/** What has been dealt with, so that a repeat changes nothing. Read by key, as a fleet wakes often and has many. */
export class Receipts {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  /** The time on a receipt that still holds. */
  timeOf(key: string, now: number): number | undefined {
    return this.#sql.run<{ at: number }>("SELECT at FROM receipts WHERE key = ? AND until > ?", key, now)[0]
      ?.at;
  }

  add(key: string, at: number, until: number): void {
    const insert = "INSERT OR REPLACE INTO receipts (key, at, until) VALUES (?, ?, ?) RETURNING id";
    const added = this.#sql.run<{ id: number }>(insert, key, at, until)[0]?.id ?? 0;
    if (added > HOLDS.receipts) this.#sql.run("DELETE FROM receipts WHERE id <= ?", added - HOLDS.receipts);
  }
}
