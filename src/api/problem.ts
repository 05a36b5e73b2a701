import * as z from "zod";
import type { Refusal } from "../fleet/commands/refusal.ts";
import { Finding } from "../fleet/views.ts";

const TITLES = {
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  409: "Conflict",
  412: "Precondition Failed",
  413: "Content Too Large",
  422: "Unprocessable Content",
  429: "Too Many Requests",
  500: "Internal Server Error",
  502: "Bad Gateway",
  503: "Service Unavailable",
};

const STATUSES = {
  invalid: 422,
  "unknown-token": 401,
  forbidden: 403,
  "not-found": 404,
  conflict: 409,
  stale: 412,
  cloud: 502,
  early: 503,
} as const;

export const PROBLEM_JSON = "application/problem+json";

/** RFC 9457. */
export const Problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  errors: z.array(Finding).optional().describe("Each mistake in a fleet file"),
});
export type Problem = z.infer<typeof Problem>;

export function problem(status: keyof typeof TITLES, detail: string, errors?: Problem["errors"]): Response {
  const body: Problem = { type: "about:blank", title: TITLES[status], status, detail, errors };
  const challenge = status === 401 && { "WWW-Authenticate": "Bearer" };
  return Response.json(body, { status, headers: { "Content-Type": PROBLEM_JSON, ...challenge } });
}

export function refused({ kind, detail, errors }: Refusal): Response {
  return problem(STATUSES[kind], detail, errors);
}
