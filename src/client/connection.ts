import type { Problem } from "../api/problem.ts";
import { messageOf } from "../text/words.ts";

const TIMEOUT_MS = 60_000;
const MOST_TRIES = 4;
const LONGEST_WAIT_S = 30;

/** The controller refused, or gave no usable answer; then `problem` is undefined. */
export class ControllerError extends Error {
  readonly problem?: Problem;

  constructor(message: string, problem?: Problem) {
    super(message);
    this.problem = problem;
  }
}

export interface Sending {
  query?: Record<string, string | number | boolean | undefined>;
  headers?: Record<string, string>;
  body?: string | object;
}

/** Sends JSON to one controller, with one token. */
export class Connection {
  readonly #url: string;
  readonly #token: string;

  readonly #transport: typeof fetch;

  constructor(url: string, token: string, transport: typeof fetch = (...call) => fetch(...call)) {
    this.#transport = transport;
    this.#url = url.replace(/\/+$/, "");
    this.#token = token;
  }

  async send<Answer>(method: string, path: string[], sending: Sending = {}): Promise<Answer> {
    const url = new URL(`${this.#url}/v1/${path.map(encodeURIComponent).join("/")}`);
    for (const [name, value] of Object.entries(sending.query ?? {}))
      if (value !== undefined) url.searchParams.set(name, String(value));
    for (let tries = 1; ; tries++) {
      const response = await this.#fetch(method, url, sending);
      const waitS = Number(response.headers.get("Retry-After"));
      // A request over the rate limit has done nothing, so any may be sent again.
      const mayRepeat = response.status === 429 && waitS > 0 && waitS <= LONGEST_WAIT_S && tries < MOST_TRIES;
      if (!mayRepeat) return answerOf(response, url);
      await response.body?.cancel();
      await new Promise((resume) => setTimeout(resume, waitS * 1000));
    }
  }

  #fetch(method: string, url: URL, { headers, body }: Sending): Promise<Response> {
    return this.#transport(url, {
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
  }
}

async function answerOf<Answer>(response: Response, url: URL): Promise<Answer> {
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
