// Routes that check a cloud, that take servers over, and that move a fleet between controllers.

import type { OpenAPIHono } from "@hono/zod-openapi";
import * as z from "zod";
import { Adopt } from "../fleet/commands/adopt.ts";
import { DoctorReport } from "../fleet/doctor-report.ts";
import type { Fleets } from "../fleet/engine.ts";
import { HistoryPart, Imported, Snapshot } from "../fleet/snapshot.ts";
import { AdoptAnswer, PoolStatus } from "../fleet/views.ts";
import type { ApiEnv } from "./context.ts";
import { dry_run, FLEET, POOL, pool } from "./parameters.ts";
import { addRoute } from "./route.ts";

export function addAdminRoutes(app: OpenAPIHono<ApiEnv>): void {
  addRoute(app, {
    method: "post",
    path: `${FLEET}/doctor`,
    id: "checkFleet",
    summary: "Checks the fleet, or the fleet file in the body, against its clouds, and creates nothing",
    needs: "admin of fleet",
    query: { pool },
    file: "fleet",
    answer: DoctorReport,
    async handle({ fleet, grant, on, query }) {
      const file = on.file.length > 0 ? on.file : undefined;
      // A file says where secrets are sent.
      if (!file || grant.scope === null)
        return fleet.run("doctor", { fleet: on.fleet, pool: query.pool, file });
      return {
        ok: false,
        kind: "forbidden",
        detail: "only an unscoped admin may check a file that is not applied",
      };
    },
  });

  const adoptions = [
    [FLEET, "adoptForFleet", "Has each pool take back the servers that carry its name and another owner"],
    [POOL, "adoptForPool", "Takes servers into a pool: by label, by id, or else those that carry its name"],
  ] as const;
  for (const [path, id, summary] of adoptions) {
    addRoute(app, {
      method: "post",
      path: `${path}/adopt`,
      id,
      summary,
      needs: "admin of fleet",
      query: { dry_run },
      body: Adopt,
      answer: AdoptAnswer,
      handle: async ({ env, fleet, grant, on, query }) =>
        fleet.run("adopt", {
          spokenFor: grant.scope === null ? await spokenFor(env.fleets) : [],
          ...on,
          pool: on.pool || undefined,
          dryRun: query.dry_run,
          mayChoose: grant.scope === null,
        }),
    });
  }

  addRoute(app, {
    method: "delete",
    path: `${POOL}/adopt`,
    id: "cancelAdoption",
    summary: "Gives up on adopted servers that have not been labelled",
    needs: "admin of fleet",
    answer: PoolStatus,
    handle: ({ fleet, on }) => fleet.run("cancelAdoption", on),
  });

  addRoute(app, {
    method: "get",
    path: `${FLEET}/snapshot`,
    id: "exportFleet",
    summary: "The fleet's present state, for an import",
    needs: "admin of controller",
    answer: Snapshot,
    handle: ({ fleet }) => fleet.run("exportFleet", {}),
  });

  addRoute(app, {
    method: "put",
    path: `${FLEET}/snapshot`,
    id: "importFleet",
    summary: "Restores a fleet that this controller lacks, paused",
    needs: "admin of controller",
    query: { dry_run },
    file: Snapshot,
    answer: Imported,
    handle: ({ fleet, on, query }) => fleet.run("importFleet", { ...on, dryRun: query.dry_run }),
  });

  addRoute(app, {
    method: "post",
    path: `${FLEET}/snapshot/history`,
    id: "importHistory",
    summary: "Adds revisions and events from before an imported snapshot",
    needs: "admin of controller",
    file: HistoryPart,
    answer: z.object({}),
    handle: ({ fleet, on }) => fleet.run("importHistory", on),
  });
}

async function spokenFor(fleets: Fleets): Promise<[id: string, fleet: string][]> {
  const asked = (await fleets.names()).map(async (fleet) => {
    const result = await fleets.get(fleet).run("adoptees", {});
    return result.ok ? result.answer.map((id): [string, string] => [id, fleet]) : [];
  });
  return (await Promise.all(asked)).flat();
}
