import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import * as z from "zod";
import { choice, flag, text, wholeNumber } from "../config/fields.ts";
import type { ApplyInput } from "../fleet/commands/apply.ts";
import type { Result } from "../fleet/engine.ts";
import { ApplyAnswer, EventPage, FleetList, FleetStatus, WatchdogReport } from "../fleet/views.ts";
import { watchdog } from "../fleet/watchdog.ts";
import type { ApiEnv } from "./context.ts";
import { addRoute } from "./route.ts";

const FLEET = "/v1/fleets/{fleet}";
const pool = text.optional().describe("Only the pool of this name");
const eventId = wholeNumber(0, Number.MAX_SAFE_INTEGER).optional();

export function addFleetRoutes(app: OpenAPIHono<ApiEnv>): void {
  addRoute(app, {
    method: "get",
    path: "/v1/fleets",
    id: "listFleets",
    summary: "The status of every fleet",
    query: { pool },
    answer: FleetList,
    async handle({ context: { env }, query }) {
      const names = await env.fleets.names();
      const asked = names.map((name) => env.fleets.get(name).run("fleetStatus", { only: query.pool }));
      const results = await Promise.all(asked.map((status) => status.catch(() => undefined)));
      const fleets = results.flatMap((result) => (result?.ok ? [result.answer] : []));
      return { ok: true, answer: { fleets, unreachable: names.filter((_, index) => !results[index]) } };
    },
  });

  addRoute(app, {
    method: "get",
    path: FLEET,
    id: "getFleet",
    summary: "The status of a fleet, with its revision as the ETag",
    query: { pool },
    answer: FleetStatus,
    handle: async ({ context, fleet, query }) =>
      tagged(context, await fleet.run("fleetStatus", { only: query.pool })),
  });

  addRoute(app, {
    method: "put",
    path: FLEET,
    id: "applyFleet",
    summary: "Applies a fleet file, all or nothing",
    query: {
      dry_run: flag.optional().describe("Say what would change, and change nothing"),
      dropped: choice(["remove", "release"])
        .optional()
        .describe("What becomes of the servers of pools not in the file"),
    },
    headers: { "If-Match": z.string().optional().describe('The expected revision; "0" for a new fleet') },
    body: "file",
    answer: ApplyAnswer,
    async handle({ context, fleet, query, on }) {
      const result = await fleet.run("apply", {
        actor: on.actor,
        fleet: context.req.param("fleet") ?? "",
        file: new Uint8Array(await context.req.arrayBuffer()),
        dryRun: query.dry_run,
        dropped: query.dropped,
        ifRevision: revisionsIn(context.req.header("If-Match")),
      });
      return tagged(context, result);
    },
  });

  addRoute(app, {
    method: "get",
    path: `${FLEET}/events`,
    id: "listEvents",
    summary: "Events, oldest first: those past `after`, or else the latest",
    query: { pool, after: eventId, before: eventId, limit: wholeNumber(1, 1000).default(100) },
    answer: EventPage,
    handle: ({ fleet, query }) => fleet.run("events", query),
  });

  addRoute(app, {
    method: "post",
    path: "/v1/reconcile",
    id: "reconcile",
    summary: "Runs the watchdog now, as the cron trigger does each minute",
    answer: WatchdogReport,
    handle: async ({ context: { env } }) => ({ ok: true, answer: await watchdog(env.fleets, env.log) }),
  });
}

function tagged<Answer extends { revision: number }>(
  context: Context,
  result: Result<Answer>,
): Result<Answer> {
  if (result.ok) context.header("ETag", `"${result.answer.revision}"`);
  return result;
}

// Proxies that compress an answer mark its tag as weak, so those are taken too.
function revisionsIn(ifMatch: string | undefined): ApplyInput["ifRevision"] {
  if (ifMatch?.trim() === "*") return "any";
  return ifMatch?.split(",").map((tag) => Number(/^\s*(?:W\/)?"?(\d+)"?\s*$/.exec(tag)?.[1]));
}
