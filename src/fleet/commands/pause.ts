import * as z from "zod";
import { section } from "../../config/fields.ts";
import { Ending, endOf, Reason } from "../../policy/admission.ts";
import { Fault } from "../../text/fault.ts";
import { quote } from "../../text/words.ts";
import { onPool, type PoolInput, Refusal } from "./refusal.ts";
import { statusOf } from "./status.ts";

export const Pause = section({ ...Ending, reason: Reason });

export const pause = onPool(Pause, (pool, { reason, ...ending }, { actor }: PoolInput, now) => {
  const { zone } = pool.config;
  const until = endOf(ending, zone, now, now);
  if (until instanceof Fault) return new Refusal("invalid", until.cause);
  pool.update({ pause: { until, actor, reason } });
  const length = until === undefined ? "until resumed" : `until ${zone.format(until)}`;
  pool.event("paused", `paused ${length}${reason ? `: ${quote(reason)}` : ""}`, actor);
  return statusOf(pool, now);
});

export const resume = onPool(z.unknown(), (pool, _, { actor }: PoolInput, now) => {
  if (pool.isPaused(now)) pool.event("resumed", "resumed", actor);
  pool.update({ pause: undefined });
  return statusOf(pool, now);
});
