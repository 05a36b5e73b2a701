// Routes for callers that sign what they send, and so need no token.
import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import { answer, EDGES } from "../chat/answer.ts";
import { PLATFORMS } from "../config/chat.ts";
import { LABEL } from "../config/labels.ts";
import { Refusal } from "../fleet/commands/refusal.ts";
import { github, jobOf } from "../hooks/github.ts";
import type { Delivery, Sender } from "../hooks/sender.ts";
import { turnAway } from "./auth.ts";
import type { ApiEnv } from "./context.ts";
import { describeSigned } from "./openapi.ts";
import { problem, refused } from "./problem.ts";
import { limitTo, routerPathOf } from "./route.ts";

export interface SignedRoute {
  path: string;
  id: string;
  summary: string;
  sender: Sender;
  /** Gives the body of the answer, if it has one. */
  handle(context: Context<ApiEnv>, delivery: Delivery): Promise<object | undefined>;
}

const BODY_BYTES = 262_144;

export function addSignedRoutes(app: OpenAPIHono<ApiEnv>): void {
  for (const platform of PLATFORMS) {
    addSignedRoute(app, {
      path: `/chat/${platform}`,
      id: `${platform}Command`,
      summary: `Takes slash commands and buttons from ${platform}`,
      sender: EDGES[platform],
      handle: ({ env }, delivery) => answer(env, platform, delivery),
    });
  }

  addSignedRoute(app, {
    path: "/hooks/github/{fleet}",
    id: "takeJob",
    summary: "Takes GitHub's workflow_job events: each open job asks for one more server",
    sender: github,
    async handle({ env, req }, delivery) {
      const name = req.param("fleet") ?? "";
      const job = LABEL.test(name) ? jobOf(delivery) : new Refusal("not-found", "no such fleet");
      if (job instanceof Refusal) return job;
      const fleet = env.fleets.get(name);
      // The ping that follows a webhook's creation shows whether its URL names a fleet.
      const result = await (job ? fleet.run("job", job) : fleet.run("health", {}));
      if (!result.ok) return new Refusal(result.kind, result.detail);
      return job
        ? result.answer
        : { outcomes: ["only a job that is queued, in progress or completed counts"] };
    },
  });
}

function addSignedRoute(app: OpenAPIHono<ApiEnv>, route: SignedRoute): void {
  const { sender } = route;
  describeSigned(app, route);
  app.post(routerPathOf(route.path), limitTo(BODY_BYTES), async (context) => {
    const { req, env } = context;
    const secret = env.secret(sender.secret);
    const flaw = secret ? sender.flawOf?.(secret) : "is not set";
    if (!secret || flaw) return problem(503, `the controller's secret ${sender.secret} ${flaw}`);
    const delivery = {
      headers: req.raw.headers,
      body: new Uint8Array(await req.arrayBuffer()),
      now: env.now(),
    };
    const doubt = await sender.doubt(delivery, secret);
    if (doubt) return turnAway(context, 401, doubt);
    const body = await route.handle(context, delivery);
    if (body instanceof Refusal) return refused(body);
    return body ? context.json(body) : context.body(null);
  });
}
