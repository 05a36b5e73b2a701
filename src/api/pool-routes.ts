import type { OpenAPIHono } from "@hono/zod-openapi";
import * as z from "zod";
import { text } from "../config/fields.ts";
import { Pause } from "../fleet/commands/pause.ts";
import { parseBody, Refusal } from "../fleet/commands/refusal.ts";
import { Extension } from "../fleet/commands/requests.ts";
import { HookAnswer, PoolStatus, RequestAnswer } from "../fleet/views.ts";
import { alertsOf, Notification } from "../hooks/alertmanager.ts";
import { Ask } from "../policy/admission.ts";
import { listed } from "../text/words.ts";
import type { ApiEnv } from "./context.ts";
import { FLEET, POOL } from "./parameters.ts";
import { addRoute } from "./route.ts";

const LONGEST_KEY = 255;
const NOTIFICATION_BYTES = 4_000_000;

export function addPoolRoutes(app: OpenAPIHono<ApiEnv>): void {
  addRoute(app, {
    method: "get",
    path: POOL,
    id: "getPool",
    summary: "The status of a pool",
    needs: "viewer of pool",
    answer: PoolStatus,
    handle: ({ fleet, on }) => fleet.run("poolStatus", on),
  });

  addRoute(app, {
    method: "post",
    path: `${POOL}/requests`,
    id: "createRequest",
    summary: "Asks for a count, or puts a rule in force, for a while",
    needs: "operator of pool",
    headers: {
      "Idempotency-Key": z.string().max(LONGEST_KEY).optional().describe("A repeat gets the first request"),
    },
    body: Ask,
    status: 202,
    answer: RequestAnswer,
    async handle({ context, fleet, on }) {
      const idempotencyKey = context.req.header("Idempotency-Key");
      if ((idempotencyKey?.length ?? 0) <= LONGEST_KEY)
        return fleet.run("request", { ...on, idempotencyKey });
      return { ok: false, kind: "invalid", detail: `the Idempotency-Key is over ${LONGEST_KEY} characters` };
    },
  });

  addRoute(app, {
    method: "delete",
    path: `${POOL}/requests/{id}`,
    id: "cancelRequest",
    summary: "Cancels a request",
    needs: "operator of pool",
    answer: PoolStatus,
    handle: ({ fleet, on }) => fleet.run("cancel", on),
  });

  addRoute(app, {
    method: "post",
    path: `${POOL}/requests/{id}/extend`,
    id: "extendRequest",
    summary: "Adds `expire` to a request's end, or moves the end to `to`",
    needs: "operator of pool",
    body: Extension,
    answer: RequestAnswer,
    handle: ({ fleet, on }) => fleet.run("extend", on),
  });

  addRoute(app, {
    method: "post",
    path: `${FLEET}/alerts`,
    id: "takeAlerts",
    summary: "Takes Alertmanager's webhook: a firing alert puts a rule in force, until it is resolved",
    needs: "operator of part",
    query: {
      pool: text.optional().describe("For alerts without the label tidescale_pool"),
      rule: text.optional().describe("For alerts without the label tidescale_rule"),
    },
    body: Notification,
    maxSize: NOTIFICATION_BYTES,
    answer: HookAnswer,
    async handle({ fleet, on, query }) {
      const notification = parseBody(Notification, on.body);
      if (notification instanceof Refusal) return { ok: false, ...notification };
      const result = await fleet.run("alerts", {
        actor: on.actor,
        visible: on.visible,
        alerts: alertsOf(notification, query),
      });
      if (!result.ok) return result;
      const { outcomes, isInDoubt } = result.answer;
      return isInDoubt
        ? { ok: false, kind: "early", detail: listed(outcomes) }
        : { ok: true, answer: { outcomes } };
    },
  });

  for (const verb of ["approve", "reject"]) {
    addRoute(app, {
      method: "post",
      path: `${POOL}/proposals/{id}/${verb}`,
      id: `${verb}Proposal`,
      summary: `Answers a proposal with ${verb === "approve" ? "yes" : "no"}`,
      needs: "operator of pool",
      answer: PoolStatus,
      handle: ({ fleet, on }) => fleet.run("answerProposal", { ...on, approved: verb === "approve" }),
    });
  }

  addRoute(app, {
    method: "post",
    path: `${POOL}/pause`,
    id: "pausePool",
    summary: "Stops all changes to a pool, for a while or until it is resumed",
    needs: "operator of pool",
    body: Pause,
    answer: PoolStatus,
    handle: ({ fleet, on }) => fleet.run("pause", on),
  });

  addRoute(app, {
    method: "delete",
    path: `${POOL}/pause`,
    id: "resumePool",
    summary: "Ends a pause",
    needs: "operator of pool",
    answer: PoolStatus,
    handle: ({ fleet, on }) => fleet.run("resume", on),
  });
}
