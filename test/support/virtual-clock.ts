import { setImmediate } from "node:timers/promises";

/** Time that moves only when a test moves it. Timers run one at a time, in order, so a run replays exactly. */
export class VirtualClock {
  /** Real asynchronous work, such as signing a request, that time has to wait for. */
  working = 0;
  /** Runs once all that a timer set going has come to rest. */
  afterStep = () => {};
  #now;
  #timers = [];

  constructor(start) {
    this.#now = start;
  }

  now = () => this.#now;

  after = (ms, action) => {
    const timer = { at: this.#now + Math.max(0, ms), action };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return () => {
      const index = this.#timers.indexOf(timer);
      if (index >= 0) this.#timers.splice(index, 1);
    };
  };

  async advance(ms) {
    const end = this.#now + ms;
    await this.#rest();
    for (let sameInstant = 0; this.#timers[0]?.at <= end; sameInstant++) {
      const { at, action } = this.#timers.shift();
      if (at > this.#now) sameInstant = 0;
      if (sameInstant > 20_000) throw new Error("a hot loop: timers keep firing while time stands still");
      this.#now = at;
      await action();
      await this.#rest();
      this.afterStep();
    }
    this.#now = end;
  }

  async #rest() {
    do await setImmediate();
    while (this.working > 0);
  }
}
