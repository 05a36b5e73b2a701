import { MINUTE } from "../../src/time/units.ts";
import { FLEET } from "../support/rig.ts";

/** After these, an earlier export is one of another fleet, and the docs promise nothing of that. */
const RESHAPING = ["apply", "adopt", "cancel adoption"];

/** The commands that ask a cloud, and those that move a fleet. */
export class Admins {
  #rig;
  #random;
  #send;
  #isExportCurrent = false;

  constructor(rig, random, send) {
    this.#rig = rig;
    this.#random = random;
    this.#send = send;
  }

  noteAsk({ kind }) {
    if (RESHAPING.includes(kind)) this.#isExportCurrent = false;
  }

  act(pool, cloud) {
    return this.#random.pick([
      () => this.adopt(pool, cloud),
      () => this.#adopt(`${FLEET}/adopt`, {}),
      () => this.#cancel(pool),
      () =>
        this.#random.chance(0.3) &&
        this.#inquire(() => this.#send({ kind: "doctor" }, "POST", `${FLEET}/doctor?pool=${pool}`)),
    ])();
  }

  adopt(pool, cloud) {
    const { between, chance, pick } = this.#random;
    const labels = { role: pick(["a", "b"]) };
    const byHand = () => {
      const createdAt = this.#rig.clock.now() - between(0, 90) * MINUTE;
      return this.#rig.cloud.add({
        cloud,
        labels,
        createdAt,
        state: pick(["running", "running", "stopped", "booting"]),
      }).id;
    };
    const ids = Array.from({ length: between(1, 2) }, byHand);
    this.#adopt(`${FLEET}/pools/${pool}/adopt`, chance(0.5) ? { ids } : { labels });
  }

  async exportFleet() {
    const { status, body } = await this.#send({ kind: "export" }, "GET", `${FLEET}/snapshot`);
    this.#isExportCurrent = status === 200;
    return async () => {
      if (!this.#isExportCurrent) return false;
      const { host } = this.#rig;
      // There is no fleet to judge between the wipe and the import, so no write fails there.
      const { onWrite } = host;
      host.onWrite = () => {};
      host.wipe();
      const answer = await this.#send({ kind: "import" }, "PUT", `${FLEET}/snapshot`, body);
      host.onWrite = onWrite;
      if (answer.status !== 200) throw new Error(answer.body.detail);
      return true;
    };
  }

  #cancel(pool) {
    return this.#send({ kind: "cancel adoption", pool }, "DELETE", `${FLEET}/pools/${pool}/adopt`);
  }

  #adopt(path, choice) {
    this.#inquire(async () => {
      const { status, body } = await this.#send(
        { kind: "plan adoption" },
        "POST",
        `${path}?dry_run=true`,
        choice,
      );
      if (status === 200 && body.pools.length > 0)
        await this.#send({ kind: "adopt" }, "POST", path, { ...choice, plan: body.plan });
      const { chance, between } = this.#random;
      const cancel = () => this.#cancel(body.pools[0].pool);
      if (body.pools?.length > 0 && chance(0.15)) this.#rig.clock.after(between(0, 300), cancel);
    });
  }

  /** Not awaited: the cloud answers only as time passes, and a crash leaves the command unanswered for good. */
  #inquire(commands) {
    void this.#rig.network.inquiry.run(true, commands);
  }
}
