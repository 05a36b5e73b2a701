import type { Sql } from "./ports.ts";
import { DIRECTORY_MIGRATIONS, migrate } from "./store/migrations.ts";

/** The names of all fleets, for listings and the watchdog. Scaling goes on without it. */
export class FleetNames {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    migrate(sql, DIRECTORY_MIGRATIONS);
    this.#sql = sql;
  }

  add(name: string): void {
    this.#sql.run("INSERT OR IGNORE INTO fleets (name) VALUES (?)", name);
  }

  all(): string[] {
    return this.#sql.run<{ name: string }>("SELECT name FROM fleets ORDER BY name").map(({ name }) => name);
  }
}
