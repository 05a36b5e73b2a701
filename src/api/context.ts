import type { Fleets } from "../fleet/engine.ts";
import type { Ports } from "../fleet/ports.ts";

/** What the API needs from its host. */
export interface Controller {
  fleets: Fleets;
  adminToken: string | undefined;
  log: Ports["log"];
}

export interface ApiEnv {
  Bindings: Controller;
  Variables: { actor: string };
}
