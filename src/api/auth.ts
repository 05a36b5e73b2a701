import { createMiddleware } from "hono/factory";
import { timingSafeEqual } from "hono/utils/buffer";
import type { ApiEnv } from "./context.ts";
import { problem } from "./problem.ts";

export const authenticate = createMiddleware<ApiEnv>(async (context, next) => {
  const { adminToken } = context.env;
  if (!adminToken)
    return problem(503, "the controller refuses everything until its secret TIDESCALE_ADMIN_TOKEN is set");
  const token = /^bearer +(.+)$/i.exec(context.req.header("Authorization") ?? "")?.[1];
  if (!token) return problem(401, "send a token, as Authorization: Bearer TOKEN");
  if (!(await timingSafeEqual(adminToken, token))) return problem(401, "the token is not valid");
  context.set("actor", "admin");
  return next();
});
