import { CLOUDS } from "../support/fleet-files.ts";
import { FLEET } from "../support/rig.ts";
import { randomLocks, randomPool } from "./random-fleet.ts";

const NAMES = ["web", "jobs", "edge"];

/** Random commands through the API. They remember which requests were accepted, as none may be lost. */
export class People {
  accepted = new Map();
  #rig;
  #random;
  #clouds;
  #pools;

  constructor(rig, random) {
    this.#rig = rig;
    this.#random = random;
    this.#clouds = random.pick([["hetzner"], ["hetzner"], ["ec2"], CLOUDS]);
    this.#pools = NAMES.slice(0, random.between(1, 3)).map((name) => this.#newPool(name));
  }

  start() {
    return this.#apply(this.#pools);
  }

  async act() {
    const { pick, between, chance } = this.#random;
    const { hostname, provider, scale } = pick(this.#pools) ?? this.#newPool("web");
    const others = this.#pools.filter((pool) => pool.hostname !== hostname);
    const own = this.#pools.find((pool) => pool.hostname === hostname);
    const path = `${FLEET}/pools/${hostname}`;
    const change = (keys) => own && this.#apply([...others, { ...own, ...keys }]);
    const request = () => this.#request(hostname, scale.max[0].def);
    const answer = async () => {
      const proposal = pick((await this.#rig.status(hostname)).proposals ?? []);
      if (proposal)
        await this.#send("POST", `${path}/proposals/${proposal.id}/${pick(["approve", "reject"])}`);
    };
    await pick([
      request,
      request,
      request,
      answer,
      answer,
      () => this.#cancel(),
      () => this.#send("POST", `${path}/pause`, chance(0.7) ? { expire: `${between(5, 90)}s` } : {}),
      () => this.#send("DELETE", `${path}/pause`),
      () => this.#apply([...others, randomPool(this.#random, hostname, provider)]),
      () => change({ scale: { ...scale, max: [{ def: Math.max(0, scale.max[0].def - between(1, 4)) }] } }),
      () => change(randomLocks(this.#random, 0.15)),
      () => this.#apply(others, pick(["", "?dropped=remove", "?dropped=release"])),
      () => {
        const added = this.#newPool(pick(NAMES));
        return this.#apply([...this.#pools.filter((pool) => pool.hostname !== added.hostname), added]);
      },
    ])();
  }

  #newPool(name) {
    return randomPool(this.#random, name, this.#random.pick(this.#clouds));
  }

  async #apply(pools, query = "") {
    for (const [id, { pool }] of this.accepted) {
      if (!pools.some(({ hostname }) => hostname === pool)) this.accepted.delete(id);
    }
    const defaults = randomLocks(this.#random, 0.02);
    const answer = await this.#rig.apply(pools, { query, defaults });
    if (answer.status === 422) throw new Error(answer.body.detail);
    if (answer.status === 200) this.#pools = pools;
  }

  async #request(pool, max) {
    const { pick, between, chance } = this.#random;
    const what = pick([
      { def: `${between(Math.max(0, max - 8), max)}` },
      { def: "+2" },
      { def: "-1" },
      { rule: "launch" },
    ]);
    const from = chance(0.15)
      ? new Date(this.#rig.clock.now() + between(1, 60) * 1000).toISOString()
      : undefined;
    const ask = { ...what, from, expire: `${between(1, 120)}s` };
    const { status, body } = await this.#send("POST", `${FLEET}/pools/${pool}/requests`, ask);
    if (status === 202 && what.def) this.accepted.set(body.id, { pool, until: Date.parse(body.until) });
  }

  async #cancel() {
    const [id, request] = this.#random.pick([...this.accepted]) ?? [];
    this.accepted.delete(id);
    if (request) await this.#send("DELETE", `${FLEET}/pools/${request.pool}/requests/${id}`);
  }

  #send(method, path, body?) {
    return this.#rig.http(method, path, body);
  }
}
