import type { TokenDesk } from "../src/access/tokens.ts";
import { api } from "../src/api/app.ts";
import type { Controller } from "../src/api/context.ts";
import { HealthCheck } from "../src/api/health.ts";
import { Throttle } from "../src/api/throttle.ts";
import { watchdog } from "../src/fleet/watchdog.ts";
import { directoryOf, type Env, fleetsOf, log, secretOf } from "./env.ts";

export { Directory } from "./directory.ts";
export { Fleet } from "./fleet.ts";

const throttle = new Throttle();
const health = new HealthCheck();

function controllerOf(env: Env, execution: ExecutionContext): Controller {
  return {
    fleets: fleetsOf(env),
    // A stub's own types cannot express a generic method.
    tokens: ((name, input) => directoryOf(env).tokens(name, input)) as TokenDesk,
    adminToken: secretOf(env, "TIDESCALE_ADMIN_TOKEN"),
    heartbeatUrl: secretOf(env, "TIDESCALE_HEARTBEAT_URL"),
    secret: (name) => secretOf(env, name),
    fetch: (request) => fetch(request),
    inBackground: (work) => execution.waitUntil(work),
    now: Date.now,
    log,
    throttle,
    health,
  };
}

export default {
  fetch: (request, env, execution) => api.fetch(request, controllerOf(env, execution)),

  async scheduled(_, env, execution) {
    await watchdog(controllerOf(env, execution));
  },
} satisfies ExportedHandler<Env>;
