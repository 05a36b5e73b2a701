import type { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import * as z from "zod";
import { matching, section } from "../config/fields.ts";
import { LABEL, LABEL_FORM } from "../config/labels.ts";
import { causesOf } from "../fleet/commands/refusal.ts";
import type { FleetHandle, Result } from "../fleet/engine.ts";
import { messageOf, quote } from "../text/words.ts";
import type { ApiEnv } from "./context.ts";
import { PROBLEM_JSON, Problem, problem, refused } from "./problem.ts";

/** What a handler gets: the parts of the request, checked as far as HTTP can. */
export interface Input<Query> {
  context: Context<ApiEnv>;
  fleet: FleetHandle;
  query: Query;
  /** The input that pool commands share. Their bodies are checked by the commands themselves. */
  on: { actor: string; pool: string; id: string; body: unknown };
}

export interface Route<Answer, Shape extends z.ZodRawShape> {
  method: "get" | "put" | "post" | "delete";
  path: string;
  id: string;
  summary: string;
  query?: Shape;
  headers?: z.ZodRawShape;
  /** The schema of a JSON body, or `file` for a fleet file. */
  body?: z.ZodType | "file";
  status?: 200 | 202;
  answer: z.ZodType<Answer>;
  handle(input: Input<z.output<z.ZodObject<Shape>>>): Promise<Result<Answer>>;
}

const FleetName = z.object({ fleet: matching(LABEL, LABEL_FORM).optional() });

/** Serves a route and describes it in the OpenAPI document, from one definition. */
export function addRoute<Answer, Shape extends z.ZodRawShape>(
  app: OpenAPIHono<ApiEnv>,
  route: Route<Answer, Shape>,
): void {
  // An unknown parameter is refused: a mistyped dry_run must not apply the file.
  const Query = section(route.query ?? ({} as Shape));
  describe(app, route);
  app.on(route.method, route.path.replace(/\{(\w+)\}/g, ":$1"), async (context) => {
    const { fleet = "", pool = "", id = "" }: Record<string, string | undefined> = context.req.param();
    const name = FleetName.safeParse(context.req.param());
    if (!name.success) return problem(404, causesOf(name.error));
    const repeated = Object.entries(context.req.queries()).find(([, values]) => values.length > 1);
    if (repeated) return problem(400, `in the query, ${quote(repeated[0])} is given more than once`);
    const query = Query.safeParse(context.req.query());
    if (!query.success) return problem(400, `in the query, ${causesOf(query.error)}`);
    let body: unknown;
    try {
      // Whatever the content type says: curl -d calls everything a form.
      if (typeof route.body === "object") body = JSON.parse((await context.req.text()) || "{}");
    } catch (error) {
      return problem(400, `the body is not JSON: ${messageOf(error)}`);
    }
    const result = await route.handle({
      context,
      fleet: { run: (command, input) => context.env.fleets.get(fleet).run(command, input) },
      query: query.data,
      on: { actor: context.var.actor, pool, id, body },
    });
    return result.ok ? context.json(result.answer as object, route.status ?? 200) : refused(result);
  });
}

function describe<Answer, Shape extends z.ZodRawShape>(
  app: OpenAPIHono<ApiEnv>,
  route: Route<Answer, Shape>,
): void {
  const { method, path, id, summary, query, headers, body, status = 200, answer } = route;
  const names = [...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => [name, z.string()]);
  const file = {
    "application/yaml": { schema: z.string() },
    "application/json": { schema: z.looseObject({}) },
  };
  app.openAPIRegistry.registerPath({
    method,
    path,
    operationId: id,
    summary,
    security: [{ bearer: [] }],
    request: {
      params: z.object(Object.fromEntries(names)),
      query: query && z.object(query),
      headers: headers && z.object(headers),
      body: body && { content: body === "file" ? file : { "application/json": { schema: body } } },
    },
    responses: {
      [status]: { description: summary, content: { "application/json": { schema: answer } } },
      default: { description: "Why nothing was done", content: { [PROBLEM_JSON]: { schema: Problem } } },
    },
  });
}
