import { setImmediate } from "node:timers/promises";

/** Time that moves only when a test moves it. Timers run one at a time, in order, so a run replays exactly. */
export class VirtualClock {
  /** Real asynchronous work, such as signing a request, that time has to wait for. */
  working = 0;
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
      this.#timers = this.#timers.filter((other) => other !== timer);
    };
  };

  async advance(ms) {
    const end = this.#now + ms;
    for (let sameInstant = 0; ; sameInstant++) {
      do await setImmediate();
      while (this.working > 0);
      if (!(this.#timers[0]?.at <= end)) break;
      const { at, action } = this.#timers.shift();
      if (at > this.#now) sameInstant = 0;
      if (sameInstant > 20_000) throw new Error("a hot loop: timers keep firing while time stands still");
      this.#now = at;
      await action();
    }
    this.#now = end;
  }
}
