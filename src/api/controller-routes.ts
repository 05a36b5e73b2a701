// Routes over all fleets, and for the tokens.
import type { OpenAPIHono } from "@hono/zod-openapi";
import * as z from "zod";
import { type Grant, poolsIn, seesFleet } from "../access/grant.ts";
import { IssuedToken, NewToken, TokenList, TokenSnapshot, TokenView } from "../access/schemas.ts";
import { askEach } from "../fleet/ask-each.ts";
import { resultOf } from "../fleet/commands/refusal.ts";
import { FleetList, WatchdogReport } from "../fleet/views.ts";
import { watchdog } from "../fleet/watchdog.ts";
import type { ApiEnv, Controller } from "./context.ts";
import { statusFor } from "./fleet-routes.ts";
import { METRICS_TYPE, metricsOf } from "./metrics.ts";
import { dry_run, pool } from "./parameters.ts";
import { addRoute } from "./route.ts";

export function addControllerRoutes(app: OpenAPIHono<ApiEnv>): void {
  addRoute(app, {
    method: "get",
    path: "/v1/fleets",
    id: "listFleets",
    summary: "The status of every fleet",
    needs: "viewer of any",
    query: { pool },
    answer: FleetList,
    async handle({ env, grant, query }) {
      const asked = await askEach(await fleetsSeen(env, grant), (fleet) =>
        statusFor(env, grant, fleet, query.pool),
      );
      const unreachable = asked.filter(({ answer }) => !answer).map(({ fleet }) => fleet);
      return resultOf({ fleets: asked.flatMap(({ answer }) => answer ?? []), unreachable });
    },
  });

  addRoute(app, {
    method: "get",
    path: "/metrics",
    id: "getMetrics",
    summary: "Metrics, in Prometheus's text format",
    needs: "viewer of any",
    answer: z.string(),
    type: METRICS_TYPE,
    async handle({ env, grant }) {
      const asked = await askEach(await fleetsSeen(env, grant), (fleet) =>
        env.fleets.get(fleet).run("measure", { only: poolsIn(grant, fleet) }),
      );
      return resultOf(
        metricsOf(
          asked.map(({ fleet, answer }) => ({ fleet, measured: answer, isPartial: !!poolsIn(grant, fleet) })),
        ),
      );
    },
  });

  addRoute(app, {
    method: "post",
    path: "/v1/reconcile",
    id: "reconcile",
    summary: "Runs the watchdog now, as the cron trigger does each minute",
    needs: "operator of controller",
    answer: WatchdogReport,
    handle: async ({ env }) => resultOf(await watchdog(env)),
  });

  addTokenRoutes(app);
}

function addTokenRoutes(app: OpenAPIHono<ApiEnv>): void {
  const needs = "admin of controller";
  addRoute(app, {
    method: "post",
    path: "/v1/tokens",
    id: "createToken",
    summary: "Issues a token",
    needs,
    body: NewToken,
    status: 201,
    answer: IssuedToken,
    handle: ({ env, on }) => env.tokens("issue", on),
  });

  addRoute(app, {
    method: "get",
    path: "/v1/tokens",
    id: "listTokens",
    summary: "The issued tokens, oldest first",
    needs,
    answer: TokenList,
    handle: ({ env }) => env.tokens("list", {}),
  });

  addRoute(app, {
    method: "delete",
    path: "/v1/tokens/{id}",
    id: "revokeToken",
    summary: "Revokes the token of this id or name, at once",
    needs,
    answer: TokenView,
    handle: ({ env, on }) => env.tokens("revoke", on),
  });

  addRoute(app, {
    method: "get",
    path: "/v1/tokens/snapshot",
    id: "exportTokens",
    summary: "The tokens with their hashes, for an import",
    needs,
    answer: TokenSnapshot,
    handle: ({ env }) => env.tokens("export", {}),
  });

  addRoute(app, {
    method: "put",
    path: "/v1/tokens/snapshot",
    id: "importTokens",
    summary: "Adds the exported tokens that this controller lacks, and answers with those",
    needs,
    query: { dry_run },
    file: TokenSnapshot,
    answer: TokenList,
    handle: ({ env, on, query }) => env.tokens("import", { ...on, dryRun: query.dry_run }),
  });
}

async function fleetsSeen({ fleets }: Controller, grant: Grant): Promise<string[]> {
  return (await fleets.names()).filter((fleet) => seesFleet(grant, fleet));
}
