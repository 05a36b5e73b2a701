import { SECOND } from "../../../src/time/units.ts";

const FAULTS = [
  ["webhook that hangs", { ms: Infinity, lose: "request" }],
  ["webhook 5xx", { status: 503 }],
  ["webhook 429", { status: 429, headers: { "Retry-After": "20" } }],
  ["webhook 404", { status: 404 }],
  ["lost webhook reply", { lose: "reply" }],
];

/** What becomes of a delivery at a channel or a reply address. */
export class Receivers {
  #cast;
  #rates = { fault: 0, upset: 0 };

  constructor(cast) {
    this.#cast = cast;
  }

  start() {
    const { pick } = this.#cast.random;
    this.#rates = { fault: pick([0, 0.2, 0.7]), upset: pick([0, 0.03, 0.12]) };
  }

  fateOf({ isAlive }) {
    const { rig, random, weather, inject, isStormy } = this.#cast;
    const { between, chance, pick } = random;
    const ms = between(1, chance(0.2) ? 8 * SECOND : 200);
    if (!isStormy()) return { ms };
    if (chance(this.#rates.upset)) {
      const crash = () => weather.crash("crash during a delivery");
      const failWrite = () => weather.aimAtWrite();
      // Not in this instant, where the order of timers would depend on how fast a body is read.
      const [afterMs, upset] = pick([
        [between(1, ms), crash],
        [ms, failWrite],
      ]);
      rig.clock.after(afterMs, () => isAlive() && isStormy() && upset());
    }
    if (!chance(this.#rates.fault)) return { ms };
    const [fault, fate] = pick(FAULTS);
    inject(fault);
    return { ms, ...fate };
  }
}
