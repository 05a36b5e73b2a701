import type * as z from "zod";
import type { Finding } from "../../config/finding.ts";
import { quote, suggest } from "../../text/words.ts";
import type { FleetState } from "../fleet.ts";
import type { PoolState } from "../pool.ts";

/** Why a command did nothing. */
export class Refusal {
  readonly kind: "invalid" | "not-found" | "conflict" | "stale";
  readonly detail: string;
  readonly errors?: Finding[];

  constructor(kind: Refusal["kind"], detail: string, errors?: Finding[]) {
    this.kind = kind;
    this.detail = detail;
    this.errors = errors;
  }
}

/** Who asks, about which pool, with what unchecked body. */
export interface PoolInput {
  actor: string;
  pool: string;
  body?: unknown;
}

export function findPool({ pools, name }: FleetState, wanted: string): PoolState | Refusal {
  const missing = () => `${name} has no pool ${quote(wanted)}${suggest(wanted, [...pools.keys()])}`;
  return pools.get(wanted) ?? new Refusal("not-found", missing());
}

/** A command on one pool, run as one transaction with its body checked. */
export function onPool<Schema extends z.ZodType, Input extends PoolInput, Answer>(
  schema: Schema,
  command: (pool: PoolState, body: z.output<Schema>, input: Input, now: number) => Answer | Refusal,
) {
  return (fleet: FleetState, input: Input): Answer | Refusal => {
    const pool = findPool(fleet, input.pool);
    if (pool instanceof Refusal) return pool;
    const body = schema.safeParse(input.body ?? {});
    if (!body.success) return new Refusal("invalid", causesOf(body.error));
    pool.touch();
    return fleet.store.transaction(() => command(pool, body.data, input, fleet.ports.clock.now()));
  };
}

export function causesOf({ issues }: z.ZodError): string {
  const causes = issues.flatMap(({ code, path, message }) => {
    if (code === "unrecognized_keys") return message.split("\n").slice(0, -1);
    return `${path.join(".") || "the body"}: ${message}`;
  });
  return causes.slice(0, 20).join("; ");
}
