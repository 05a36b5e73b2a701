import type { Sql } from "../ports.ts";
import { Table } from "./table.ts";

/** The tables of one database, which share its transactions. */
export class Tables {
  readonly #sql: Sql;
  #undo: (() => void)[] | undefined;

  constructor(sql: Sql) {
    this.#sql = sql;
  }

  table<Item extends object>(name: string): Table<Item> {
    return new Table<Item>(this.#sql, name, (undo) => this.#undo?.push(undo));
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

  /** What `work` gives, with everything that it wrote undone. */
  rehearse<Result>(work: () => Result): Result {
    try {
      return this.transaction(() => {
        throw new Rehearsal(work());
      });
    } catch (thrown) {
      if (thrown instanceof Rehearsal) return thrown.result;
      throw thrown;
    }
  }
}

class Rehearsal<Result> {
  readonly result: Result;

  constructor(result: Result) {
    this.result = result;
  }
}
