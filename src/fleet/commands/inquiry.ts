import type { CallKind, Outcome, Provider } from "../../providers/provider.ts";
import { SECOND } from "../../time/units.ts";
import type { Account } from "../account.ts";
import type { Ports } from "../ports.ts";

/** With one call's timeout on top, the answer still comes before a client gives up. */
const LONGEST_MS = 30 * SECOND;
const MOST_CALLS = 500;

/** The reads of one command. They change nothing, share the passes' rate budget, and are bounded in number and time. */
export class Inquiry {
  readonly #clock: Ports["clock"];
  readonly #endsAt: number;
  #callsLeft: number;

  constructor({ clock, limits }: Ports) {
    this.#clock = clock;
    this.#endsAt = clock.now() + LONGEST_MS;
    this.#callsLeft = Math.min(MOST_CALLS, limits.callsPerPass);
  }

  /** Makes one call. Past a bound of our own, the outcome is `throttled` and nothing is sent. */
  async ask<Value>(
    account: Account,
    read: (provider: Provider) => Promise<Outcome<Value>>,
    kind: CallKind = "read",
  ): Promise<Outcome<Value>> {
    const clock = this.#clock;
    if (account.missingSecrets.length > 0)
      return {
        kind: "denied",
        message: `the controller has no secret ${account.missingSecrets.join(" and ")}`,
      };
    if (this.#callsLeft-- <= 0 || clock.now() >= this.#endsAt)
      return {
        kind: "throttled",
        message: "this is more than one command can ask; name one pool, or fewer servers",
      };
    for (let at = account.readyAt(kind); at > clock.now(); at = account.readyAt(kind)) {
      if (at >= this.#endsAt)
        return {
          kind: "throttled",
          message: `the rate limit of ${account.name} is used up; try again in a minute`,
        };
      await new Promise<void>((resume) => clock.after(at - clock.now(), resume));
    }
    account.spend(kind, clock.now());
    const outcome = account.redacted(await read(account.provider));
    account.pace(kind, outcome, clock.now());
    return outcome;
  }
}
