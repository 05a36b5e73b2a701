import { DatabaseSync } from "node:sqlite";

/** The engine's SQL port on an in-memory database. `beforeWrite` may throw, to fail that write. */
export function sqlOn(database = new DatabaseSync(":memory:"), beforeWrite = (_values) => {}) {
  const statements = new Map();
  return {
    run(query, ...parameters) {
      if (/^(INSERT|UPDATE|DELETE)/.test(query)) beforeWrite(parameters);
      if (!statements.has(query)) statements.set(query, database.prepare(query));
      return statements.get(query).all(...parameters);
    },
    transaction(work) {
      database.exec("SAVEPOINT work");
      try {
        return work();
      } catch (error) {
        database.exec("ROLLBACK TO work");
        throw error;
      } finally {
        database.exec("RELEASE work");
      }
    },
  };
}

/** The whole database as SQL statements. */
export function dump(database) {
  const literal = (value) => (typeof value === "string" ? `'${value.replaceAll("'", "''")}'` : `${value}`);
  const tables = database.prepare("SELECT name, sql FROM sqlite_master WHERE type = 'table'").all();
  const statements = tables.flatMap(({ name, sql }) => {
    const rows = database.prepare(`SELECT * FROM ${name}`).all();
    return [sql, ...rows.map((row) => `INSERT INTO ${name} VALUES (${Object.values(row).map(literal)})`)];
  });
  return statements.map((statement) => `${statement};\n`).join("");
}
