import { HOLDS } from "./limits.ts";
import type { Sql } from "./ports.ts";
import { DIRECTORY_MIGRATIONS, migrate } from "./store/migrations.ts";

/** The names of all fleets, for listings and the watchdog. Scaling goes on without it. */
export class FleetNames {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    migrate(sql, DIRECTORY_MIGRATIONS);
    this.#sql = sql;
  }

  /** False if there is no room for it. */
  add(name: string): boolean {
    if (this.all().filter((other) => other !== name).length >= HOLDS.fleets) return false;
    this.#sql.run("INSERT OR IGNORE INTO fleets (name) VALUES (?)", name);
    return true;
  }

  all(): string[] {
    return this.#sql.run<{ name: string }>("SELECT name FROM fleets ORDER BY name").map(({ name }) => name);
  }
}
