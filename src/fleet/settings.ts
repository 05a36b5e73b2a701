import * as z from "zod";
import { flag, optional, wholeNumber } from "../config/fields.ts";
import type { Ports } from "./ports.ts";

/** The controller's own settings. The defaults are the limits of Cloudflare's free plan. */
export const Settings = z
  .object({
    TIDESCALE_CALLS_PER_PASS: wholeNumber(1, 10_000_000).default(50),
    TIDESCALE_CONNECTIONS: wholeNumber(1, 10_000).default(6),
    TIDESCALE_OBSERVE_ONLY: optional(
      z.preprocess((input) => (input === "1" || input === "0" ? input === "1" : input), flag),
    ),
  })
  .transform(
    (env): Pick<Ports, "limits" | "observeOnly"> => ({
      limits: { callsPerPass: env.TIDESCALE_CALLS_PER_PASS, connections: env.TIDESCALE_CONNECTIONS },
      observeOnly: env.TIDESCALE_OBSERVE_ONLY,
    }),
  );
