import { messageOf } from "../text/words.ts";
import type { Fleets } from "./engine.ts";
import type { Ports } from "./ports.ts";
import type { WatchdogReport } from "./views.ts";

/** Re-arms every fleet, since an alarm can be lost, and reports those whose passes had stopped. */
export async function watchdog(fleets: Fleets, log: Ports["log"]): Promise<WatchdogReport> {
  const visit = async (fleet: string) => {
    try {
      const result = await fleets.get(fleet).run("reconcile", {});
      return result.ok ? [{ fleet, ...result.answer }] : [];
    } catch (error) {
      return [{ fleet, stale: true, error: messageOf(error) }];
    }
  };
  const report = (await Promise.all((await fleets.names()).map(visit))).flat();
  for (const entry of report)
    if (entry.stale) log({ level: "error", message: "passes had stopped", ...entry });
  return { fleets: report };
}
