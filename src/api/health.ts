import type { Fleets } from "../fleet/engine.ts";
import { visitAll } from "../fleet/watchdog.ts";
import { plural } from "../text/words.ts";
import { SECOND } from "../time/units.ts";

/** Anyone may ask, so asking must not be a way to keep every fleet busy. */
const REUSED_MS = 5 * SECOND;

export class HealthCheck {
  #latest?: { at: number; fault?: string };

  /** What is wrong, if anything. It names no fleet. */
  async fault(fleets: Fleets, now: number): Promise<string | undefined> {
    if (this.#latest && now - this.#latest.at < REUSED_MS) return this.#latest.fault;
    // Requests that arrive meanwhile get the verdict before this one.
    if (this.#latest) this.#latest.at = now;
    const fault = await visitAll(fleets, "health").then(
      (visited) => {
        const stale = visited.filter((fleet) => fleet.stale).length;
        return stale > 0
          ? `${plural(stale, "fleet")} of ${visited.length} finished no pass in the last five minutes`
          : undefined;
      },
      () => "the list of fleets cannot be read",
    );
    this.#latest = { at: now, fault };
    return fault;
  }
}
