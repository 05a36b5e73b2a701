import { DatabaseSync } from "node:sqlite";

/**
 * The engine's SQL port on an in-memory database. `beforeWrite` may throw, to fail that write. Ports on one
 * database can share their prepared `statements`.
 */
export function sqlOn(
  database = new DatabaseSync(":memory:"),
  beforeWrite = (_values, _query) => {},
  statements = new Map(),
) {
  let depth = 0;
  let begun = 0;
  const execute = (query, parameters = []) => {
    if (!statements.has(query)) statements.set(query, database.prepare(query));
    return statements.get(query).all(...parameters);
  };
  return {
    run(query, ...parameters) {
      if (/^(INSERT|UPDATE|DELETE)/.test(query)) beforeWrite(parameters, query);
      // Most transactions hold no statement, so each begins only with its first.
      for (; begun < depth; begun++) execute("SAVEPOINT work");
      return execute(query, parameters);
    },
    transaction(work) {
      depth++;
      try {
        return work();
      } catch (error) {
        if (begun === depth) execute("ROLLBACK TO work");
        throw error;
      } finally {
        if (begun === depth) execute("RELEASE work");
        begun = Math.min(begun, --depth);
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
