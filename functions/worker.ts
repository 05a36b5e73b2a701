import { api } from "../src/api/app.ts";
import { watchdog } from "../src/fleet/watchdog.ts";
import { type Env, fleetsOf, log, secretOf } from "./env.ts";

export { Directory } from "./directory.ts";
export { Fleet } from "./fleet.ts";

export default {
  fetch(request, env) {
    return api.fetch(request, {
      fleets: fleetsOf(env),
      adminToken: secretOf(env, "TIDESCALE_ADMIN_TOKEN"),
      log,
    });
  },

  async scheduled(_, env) {
    await watchdog(fleetsOf(env), log);
  },
} satisfies ExportedHandler<Env>;
