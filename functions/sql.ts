import type { Sql } from "../src/fleet/ports.ts";

export function sqlOf(storage: DurableObjectStorage): Sql {
  return {
    run: <Row>(query: string, ...parameters: unknown[]) =>
      storage.sql.exec(query, ...parameters).toArray() as Row[],
    transaction: (work) => storage.transactionSync(work),
  };
}
