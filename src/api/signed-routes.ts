// Routes for callers that sign what they send, and so need no token.
import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import { answer, EDGES } from "../chat/answer.ts";
import { PLATFORMS } from "../config/chat.ts";
import { LABEL } from "../config/labels.ts";
import { Refusal } from "../fleet/commands/refusal.ts";
import { github, newsOf } from "../hooks/github.ts";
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
      const news = LABEL.test(name) ? newsOf(delivery) : new Refusal("not-found", "no such fleet");
      if (news instanceof Refusal) return news;
      if (!news) return { outcomes: ["only news of workflow jobs counts"] };
      const fleet = env.fleets.get(name);
      const result = await (news === "ping" ? fleet.run("runnerPools", {}) : fleet.run("job", news));
      return result.ok ? result.answer : new Refusal(result.kind, result.detail);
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
    if (sender.isKnock?.(delivery)) return context.body(null);
    const doubt = await sender.doubt(delivery, secret);
    if (doubt) return turnAway(context, 401, doubt);
    const body = await route.handle(context, delivery);
    if (body instanceof Refusal) return refused(body);
    return body ? context.json(body) : context.body(null);
  });
}
