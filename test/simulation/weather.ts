import { OWNERSHIP } from "../../src/providers/labels.ts";
import { SECOND } from "../../src/time/units.ts";

export const LONGEST_LAG_MS = 40 * SECOND;
export const STORAGE_FAULT = "the disk is full";
const CALM = { boot: "ok", soldOut: [], capacity: Infinity, quota: Infinity };

/** Faults of the network, the clouds and the platform, and what others do to servers. Each seed has its own mix. */
export class Weather {
  #rig;
  #random;
  #referee;
  #rates;

  constructor(rig, random, referee) {
    this.#rig = rig;
    this.#random = random;
    this.#referee = referee;
    const rate = (most) => random.pick([0, most / 4, most]);
    this.#rates = {
      call: rate(0.3),
      slow: rate(0.4),
      crash: rate(0.04),
      write: rate(0.01),
      alarm: rate(0.2),
      meddle: rate(0.08),
    };
    Object.assign(rig.cloud.conditions, {
      bootMs: random.pick([0, 3, 20, 45]) * SECOND,
      deleteMs: random.pick([0, 2, 30]) * SECOND,
      listLagMs: random.pick([0, 0, 3 * SECOND, LONGEST_LAG_MS]),
    });
  }

  start() {
    const { host } = this.#rig;
    const { chance } = this.#random;
    host.isAlarmLost = () => chance(this.#rates.alarm);
    host.onWrite = () => {
      if (!chance(this.#rates.write)) return;
      if (chance(0.7)) host.crash();
      else throw new Error(STORAGE_FAULT);
    };
  }

  stop() {
    const { host, cloud } = this.#rig;
    for (const name of Object.keys(this.#rates)) this.#rates[name] = 0;
    Object.assign(cloud.conditions, CALM);
    cloud.setHetznerBudget(3600);
    host.onWrite = () => {};
  }

  fateOf({ kind }) {
    const { chance, pick, between } = this.#random;
    const { clock, host } = this.#rig;
    const rates = this.#rates;
    const delay = () => (chance(rates.slow) ? between(0, 8 * SECOND) : between(1, 200));
    const fate = { outMs: delay(), backMs: delay() };
    if (chance(rates.crash)) clock.after(between(0, fate.outMs + fate.backMs), () => host.crash());
    // Between two pages of a listing, this shifts them. A call that arrives after the storm meddles no more.
    if (chance(rates.meddle)) fate.onArrival = () => rates.meddle > 0 && this.#meddle();
    if (!chance(rates.call)) return fate;
    const fault = pick([
      { lose: "request" },
      { lose: "reply" },
      { lose: "reply" },
      { outMs: Infinity },
      { backMs: Infinity },
      // It takes effect after we have given up on it.
      { outMs: between(20, 25) * SECOND },
      { refuse: pick(["unavailable", "server-error", "throttled"]) },
      { refuse: pick(kind === "create" ? ["sold-out", "quota"] : ["denied", "throttled"]) },
    ]);
    return { ...fate, ...fault };
  }

  change() {
    const { pick, between } = this.#random;
    const { cloud, host } = this.#rig;
    const set = (conditions) => Object.assign(cloud.conditions, conditions);
    pick([
      () => this.#meddle(),
      () => this.#meddle(),
      () => set(CALM),
      () => set(CALM),
      () => set({ boot: pick(["fails", "hangs", "powers-off"]) }),
      () =>
        set(pick([{ soldOut: ["cx23", "t3.micro"] }, { capacity: between(0, 3) }, { quota: between(2, 8) }])),
      () => cloud.setHetznerBudget(between(0, 60)),
      () => host.deliverAlarm(),
      () => host.crash(),
    ])();
  }

  #meddle() {
    const { cloud } = this.#rig;
    const { pick } = this.#random;
    const server = pick(
      cloud.servers().filter(({ labels, state }) => labels[OWNERSHIP.owner] && state !== "deleting"),
    );
    if (!server) return;
    const deed = pick(["destroy", "destroy", "stop", "start", "protect"]);
    if (deed === "stop" && server.state !== "running") return;
    if (deed === "start" && server.state !== "stopped") return;
    this.#referee.noteMeddling(server, deed);
    cloud[deed](server.id);
  }
}
