import type { Problem } from "../api/problem.ts";
import type {
  ApplyAnswer,
  EventPage,
  FleetList,
  FleetStatus,
  PoolStatus,
  RequestAnswer,
  WatchdogReport,
} from "../fleet/views.ts";
import { messageOf } from "../text/words.ts";

const TIMEOUT_MS = 60_000;

/** The controller refused, or gave no usable answer; then `problem` is undefined. */
export class ControllerError extends Error {
  readonly problem?: Problem;

  constructor(message: string, problem?: Problem) {
    super(message);
    this.problem = problem;
  }
}

export interface PoolAddress {
  fleet: string;
  pool: string;
}

export interface Ending {
  expire?: string;
  to?: string;
}

export interface Ask extends Ending {
  def?: string;
  rule?: string;
  from?: string;
  reason?: string;
}

interface Sending {
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  body?: string | object;
}

/** The HTTP API, typed. */
export class Client {
  readonly #url: string;
  readonly #token: string;

  constructor(url: string, token: string) {
    this.#url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  fleets(pool?: string) {
    return this.#send<FleetList>("GET", ["fleets"], { query: { pool } });
  }

  fleet(fleet: string, pool?: string) {
    return this.#send<FleetStatus>("GET", ["fleets", fleet], { query: { pool } });
  }

  apply(
    fleet: string,
    file: string,
    options: { dryRun?: boolean; dropped?: string; ifRevision?: number } = {},
  ) {
    const { dryRun, dropped, ifRevision } = options;
    const headers = ifRevision === undefined ? undefined : { "If-Match": `"${ifRevision}"` };
    return this.#send<ApplyAnswer>("PUT", ["fleets", fleet], {
      query: { dry_run: dryRun, dropped },
      headers,
      body: file,
    });
  }

  events(fleet: string, query: { pool?: string; after?: number; limit?: number | string }) {
    return this.#send<EventPage>("GET", ["fleets", fleet, "events"], { query });
  }

  reconcile() {
    return this.#send<WatchdogReport>("POST", ["reconcile"]);
  }

  request(address: PoolAddress, ask: Ask, idempotencyKey?: string) {
    const headers = idempotencyKey ? { "Idempotency-Key": idempotencyKey } : undefined;
    return this.#send<RequestAnswer>("POST", pathOf(address, "requests"), { body: ask, headers });
  }

  cancel(address: PoolAddress, id: string) {
    return this.#send<PoolStatus>("DELETE", pathOf(address, "requests", id));
  }

  extend(address: PoolAddress, id: string, ending: Ending) {
    return this.#send<RequestAnswer>("POST", pathOf(address, "requests", id, "extend"), { body: ending });
  }

  answer(address: PoolAddress, id: string, verb: "approve" | "reject") {
    return this.#send<PoolStatus>("POST", pathOf(address, "proposals", id, verb));
  }

  pause(address: PoolAddress, pause: Ending & { reason?: string }) {
    return this.#send<PoolStatus>("POST", pathOf(address, "pause"), { body: pause });
  }

  resume(address: PoolAddress) {
    return this.#send<PoolStatus>("DELETE", pathOf(address, "pause"));
  }

  async #send<Answer>(
    method: string,
    path: string[],
    { query = {}, headers, body }: Sending = {},
  ): Promise<Answer> {
    const url = new URL(`${this.#url}/v1/${path.map(encodeURIComponent).join("/")}`);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const response = await fetch(url, {
      method,
      headers: {
        ...headers,
        Authorization: `Bearer ${this.#token}`,
        ...(body && { "Content-Type": "application/json" }),
      },
      body: typeof body === "object" ? JSON.stringify(body) : body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((error) => {
      throw new ControllerError(
        `cannot reach the controller at ${url.origin}: ${messageOf(error.cause ?? error)}`,
      );
    });
    const type = response.headers.get("Content-Type") ?? "";
    if (response.ok && type.startsWith("application/json")) return (await response.json()) as Answer;
    if (!type.startsWith("application/problem+json")) {
      throw new ControllerError(
        `${url.origin} answered HTTP ${response.status}, and not as a tidescale controller does`,
      );
    }
    const problem = (await response.json()) as Problem;
    throw new ControllerError(problem.detail, problem);
  }
}

function pathOf({ fleet, pool }: PoolAddress, ...rest: string[]): string[] {
  return ["fleets", fleet, "pools", pool, ...rest];
}
