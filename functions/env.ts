import * as z from "zod";
import { wholeNumber } from "../src/config/fields.ts";
import type { FleetHandle, Fleets } from "../src/fleet/engine.ts";
import type { Ports } from "../src/fleet/ports.ts";
import type { Directory } from "./directory.ts";

export interface Env {
  TIDESCALE_FLEETS: DurableObjectNamespace;
  TIDESCALE_DIRECTORY: DurableObjectNamespace<Directory>;
  /** Secrets and settings. */
  [name: string]: unknown;
}

/** The defaults are the limits of Cloudflare's free plan. */
const Limits = z.object({
  TIDESCALE_CALLS_PER_PASS: wholeNumber(1, 10_000_000).default(50),
  TIDESCALE_CONNECTIONS: wholeNumber(1, 10_000).default(6),
});

export function limitsOf(env: Env): Ports["limits"] {
  const limits = Limits.parse(env);
  return { callsPerPass: limits.TIDESCALE_CALLS_PER_PASS, connections: limits.TIDESCALE_CONNECTIONS };
}

/** Secrets are often pasted with a line break at the end. */
export function secretOf(env: Env, name: string): string | undefined {
  const value = env[name];
  return (typeof value === "string" && value.trim()) || undefined;
}

export function directoryOf(env: Env) {
  return env.TIDESCALE_DIRECTORY.getByName("directory");
}

export function fleetsOf(env: Env): Fleets {
  return {
    names: () => directoryOf(env).names(),
    // A stub's own types cannot express a generic method.
    get: (name) => env.TIDESCALE_FLEETS.getByName(name) as unknown as FleetHandle,
  };
}

export const log: Ports["log"] = (entry) => console.log(JSON.stringify(entry));
