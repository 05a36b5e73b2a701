import type { Grant } from "../access/grant.ts";
import type { TokenDesk } from "../access/tokens.ts";
import type { ChatHost } from "../chat/answer.ts";
import type { Watch } from "../fleet/watchdog.ts";
import type { HealthCheck } from "./health.ts";
import type { Throttle } from "./throttle.ts";

/** What the API needs from its host. */
export interface Controller extends Watch, ChatHost {
  tokens: TokenDesk;
  adminToken: string | undefined;
  now(): number;
  /** These two outlast a request. */
  throttle: Throttle;
  health: HealthCheck;
}

export interface ApiEnv {
  Bindings: Controller;
  Variables: {
    grant: Grant;
    /** Counts bytes sent or answered against the token's rate. */
    charge(bytes: number): void;
  };
}
