import { OpenAPIHono } from "@hono/zod-openapi";
import { bodyLimit } from "hono/body-limit";
import { version } from "../../package.json";
import { LIMITS } from "../config/limits.ts";
import { authenticate } from "./auth.ts";
import type { ApiEnv } from "./context.ts";
import { addFleetRoutes } from "./fleet-routes.ts";
import { addPoolRoutes } from "./pool-routes.ts";
import { problem } from "./problem.ts";

const JSON_BODY_BYTES = 16_384;

const limit = (maxSize: number) =>
  bodyLimit({ maxSize, onError: () => problem(413, `the body is over the limit of ${maxSize} bytes`) });

export const api = new OpenAPIHono<ApiEnv>({ strict: false });

api.get("/healthz", (context) => context.json({ status: "ok" }));
// The description holds nothing of this installation, so tools may read it without a token.
api.get("/openapi.json", (context, next) => (context.env.adminToken ? next() : authenticate(context, next)));
api.doc31("/openapi.json", { openapi: "3.1.0", info: { title: "tidescale", version } });
api.openAPIRegistry.registerComponent("securitySchemes", "bearer", { type: "http", scheme: "bearer" });

api.use(authenticate);
api.put("*", limit(LIMITS.fileBytes));
api.post("*", limit(JSON_BODY_BYTES));
addFleetRoutes(api);
addPoolRoutes(api);

api.notFound(({ req }) =>
  problem(404, `there is no ${req.method} ${req.path}; /openapi.json lists the routes`),
);
api.onError((error, { env, req }) => {
  env.log({ level: "error", request: `${req.method} ${req.path}`, message: error.message });
  return problem(500, "the controller failed; its log has the cause");
});
