import { SECOND } from "../../../src/time/units.ts";
import { FLEET } from "../../support/rig.ts";

const STATES = ["queued", "in_progress", "completed"];
/** The start of a runner's name that gives no server away. */
export const NAMELESS_RUNNER = "runner-";

/** GitHub's news of jobs, which comes late, twice, out of order, forged or not at all. */
export class Jobs {
  #cast;
  #senders;
  #lastId = 0;

  constructor(cast, senders) {
    this.#cast = cast;
    this.#senders = senders;
  }

  act() {
    const { rig, random, people, isStormy } = this.#cast;
    const { between, chance } = random;
    const job = { id: ++this.#lastId, pool: people.pickPool(random), furthest: -1, sent: new Set() };
    const times = [0, between(0, 30 * SECOND), between(30 * SECOND, 150 * SECOND)];
    // Aimed at the time when the job starts.
    if (chance(0.35))
      rig.clock.after(
        times[1] + between(-3 * SECOND, 10 * SECOND),
        () => isStormy() && this.#cancel(job.pool),
      );
    for (const [stage, afterMs] of times.entries()) {
      for (let copies = random.pick([0, 1, 1, 1, 1, 2]); copies > 0; copies--) {
        const lagMs = chance(0.25) ? between(0, 90 * SECOND) : 0;
        rig.clock.after(afterMs + lagMs, () => isStormy() && this.#send(job, stage));
      }
    }
  }

  /** A person cancels the request that the pool's jobs hold. */
  async #cancel(pool) {
    const { people } = this.#cast;
    const path = `${FLEET}/pools/${pool}`;
    const { body } = await people.send({ kind: "status", pool }, "GET", path);
    const { id } = body.requests?.find(({ actor }) => actor === "github") ?? {};
    if (id) await people.send({ kind: "cancel", pool, id }, "DELETE", `${path}/requests/${id}`);
  }

  #send(job, stage) {
    const { random, people, inject } = this.#cast;
    const { id, pool } = job;
    const state = stage === 0 && random.chance(0.1) ? "waiting" : STATES[stage];
    // Labels overlap, so a runner of another pool can take it.
    if (stage > 0) job.runner ??= this.#runnerIn(random.chance(0.2) ? people.pickPool(random) : pool);
    const runner = stage > 0 ? job.runner : null;
    const isForged = random.chance(0.04);
    if (isForged) inject("forged request");
    else {
      if (job.sent.has(stage)) inject("job or alert that comes twice");
      else if (stage < job.furthest) inject("job or alert out of order");
      job.sent.add(stage);
      job.furthest = Math.max(job.furthest, stage);
    }
    const options = { labels: ["linux", pool], runner, ...(isForged && { secret: "a guess" }) };
    const delivery = this.#senders.job(state, id, options);
    const command = { kind: "job", id, state, runner, isForged };
    return people.deliver(command, delivery, `job ${id} of ${pool} ${state} ${runner ?? ""}`);
  }

  #runnerIn(pool) {
    const { rig, random } = this.#cast;
    const server = random.pick(rig.servers(pool).filter(({ state }) => state === "running"));
    if (!server || random.chance(0.15)) return `${NAMELESS_RUNNER}${this.#lastId}`;
    return server.cloud === "ec2" ? server.id : server.name;
  }
}
