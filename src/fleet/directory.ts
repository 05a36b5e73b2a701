import type { Platform } from "../config/chat.ts";
import { HOLDS } from "./limits.ts";
import type { Sql } from "./ports.ts";
import { DIRECTORY_MIGRATIONS, migrate } from "./store/migrations.ts";

/** The names of all fleets, for listings, chat and the watchdog. Scaling goes on without it. */
export class FleetNames {
  readonly #sql: Sql;

  constructor(sql: Sql) {
    migrate(sql, DIRECTORY_MIGRATIONS);
    this.#sql = sql;
  }

  /** False if there is no room for it. */
  add(name: string, platforms: Platform[]): boolean {
    if (this.all().filter((other) => other !== name).length >= HOLDS.fleets) return false;
    this.#sql.run("INSERT OR IGNORE INTO fleets (name) VALUES (?)", name);
    for (const platform of platforms)
      this.#sql.run("INSERT OR IGNORE INTO chats VALUES (?, ?)", platform, name);
    return true;
  }

  /** Those whose file has ever named the platform. Who may act is for each fleet to say. */
  on(platform: Platform): string[] {
    const query = "SELECT fleet FROM chats WHERE platform = ? ORDER BY fleet";
    return this.#sql.run<{ fleet: string }>(query, platform).map(({ fleet }) => fleet);
  }

  all(): string[] {
    return this.#sql.run<{ name: string }>("SELECT name FROM fleets ORDER BY name").map(({ name }) => name);
  }
}
