import type { Fetch } from "../providers/provider.ts";
import { isWebUrl, WEB_URL_FORM } from "../text/url.ts";
import { SECOND } from "../time/units.ts";
import { askEach } from "./ask-each.ts";
import type { Fleets } from "./engine.ts";
import type { Ports } from "./ports.ts";
import type { WatchdogReport } from "./views.ts";

const HEARTBEAT_TIMEOUT_MS = 10 * SECOND;

export interface Watch {
  fleets: Fleets;
  log: Ports["log"];
  fetch: Fetch;
  heartbeatUrl?: string;
}

/** Re-arms every fleet, since an alarm can be lost, and reports those whose passes had stopped. */
export async function watchdog(watch: Watch): Promise<WatchdogReport> {
  const fleets = await visitAll(watch.fleets, "reconcile");
  const stale = fleets.filter((entry) => entry.stale);
  for (const entry of stale) watch.log({ level: "error", message: "passes had stopped", ...entry });
  // A monitor raises the alarm when the beat stays away, which covers our own death too.
  if (stale.length === 0) await beat(watch);
  return { fleets };
}

/** A fleet that gives no answer is stale. */
export async function visitAll(
  fleets: Fleets,
  command: "reconcile" | "health",
): Promise<WatchdogReport["fleets"]> {
  const asked = await askEach(await fleets.names(), (fleet) => fleets.get(fleet).run(command, {}));
  return asked.map(({ fleet, answer, error }) =>
    answer ? { fleet, ...answer } : { fleet, stale: true, error },
  );
}

async function beat({ heartbeatUrl, fetch, log }: Watch): Promise<void> {
  if (!heartbeatUrl) return;
  const warn = (cause: string) =>
    log({ level: "warn", kind: "heartbeat", message: `TIDESCALE_HEARTBEAT_URL ${cause}` });
  if (!isWebUrl(heartbeatUrl)) return warn(`is not ${WEB_URL_FORM}`);
  try {
    const signal = AbortSignal.timeout(HEARTBEAT_TIMEOUT_MS);
    const response = await fetch(new Request(heartbeatUrl, { signal, redirect: "manual" }));
    await response.body?.cancel();
    if (!response.ok) warn(`answered HTTP ${response.status}`);
  } catch {
    // The error may quote the URL, which is a secret.
    warn("gave no answer");
  }
}
