import { SECOND } from "../../../src/time/units.ts";
import { FLEET } from "../../support/rig.ts";
import { notificationOf } from "../../support/senders.ts";

const FINGERPRINTS = ["c6eadffa33fcdf37", "5ef77f1f8a3ecaa4"];

/** Alerts that fire, repeat and resolve. A retry can bring one as firing after it has been resolved. */
export class Alerts {
  #cast;
  /** By pool and fingerprint: when its last run ends. */
  #endsAt = new Map();

  constructor(cast) {
    this.#cast = cast;
  }

  act() {
    const { rig, random, people, inject, isStormy } = this.#cast;
    const { between, chance, pick } = random;
    const pool = people.pickPool(random);
    const fingerprint = pick(FINGERPRINTS);
    const startsAt = rig.clock.now();
    if (startsAt <= this.#endsAt.get(pool + fingerprint)) return;
    const lastsMs = between(SECOND, 90 * SECOND);
    this.#endsAt.set(pool + fingerprint, startsAt + lastsMs);

    const send = (afterMs, endsAt?, fault?) =>
      rig.clock.after(afterMs, () => {
        if (!isStormy()) return undefined;
        if (fault) inject(fault);
        const alert = { fingerprint, startsAt, endsAt };
        const path = `${FLEET}/alerts?pool=${pool}&rule=launch`;
        return people.send({ kind: "alert", pool, ...alert }, "POST", path, notificationOf(alert));
      });
    send(0);
    if (chance(0.5)) send(between(0, lastsMs - 1), undefined, "job or alert that comes twice");
    if (chance(0.85)) send(lastsMs, startsAt + lastsMs);
    if (chance(0.4)) send(lastsMs + between(1, 30 * SECOND), undefined, "job or alert out of order");
  }
}
