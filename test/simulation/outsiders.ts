import { OWNERSHIP } from "../../src/providers/labels.ts";

/** What other people and programs do to a fleet's servers, behind the controller's back. */
export class Outsiders {
  #cloud;
  #random;
  #lives;
  #inject;
  /** Servers that have a pool's labels but not its owner, and so stop it for as long as they exist. */
  #foreign = new Set();

  constructor(cloud, random, lives, inject) {
    this.#cloud = cloud;
    this.#random = random;
    this.#lives = lives;
    this.#inject = inject;
  }

  meddle() {
    const { pick } = this.#random;
    const { destroy, stop, start, protect, unlabel, intrude } = this.#deeds;
    pick([
      destroy,
      destroy,
      destroy,
      destroy,
      stop,
      stop,
      stop,
      start,
      start,
      protect,
      protect,
      unlabel,
      intrude,
    ])();
  }

  /** Between two pages of a listing, this shifts them. */
  destroy() {
    this.#deeds.destroy();
  }

  removeForeignServers() {
    for (const { id, labels } of this.#cloud.servers()) {
      const life = this.#lives.get(id);
      const isTakenOver = life?.isAdopted && ![undefined, "another"].includes(labels[OWNERSHIP.owner]);
      if (!this.#foreign.has(id) || isTakenOver) continue;
      if (life) life.wasDestroyed = true;
      this.#cloud.destroy(id);
    }
    this.#foreign.clear();
  }

  liftProtection() {
    for (const { id } of this.#cloud.servers()) this.#cloud.protect(id, false);
  }

  #deeds = {
    destroy: () =>
      this.#toOne("server deleted from outside", ({ id }) => {
        this.#lives.get(id).wasDestroyed = true;
        this.#cloud.destroy(id);
      }),
    start: () => this.#toOne("server started from outside", ({ id }) => this.#cloud.start(id), "stopped"),
    protect: () => this.#toOne("server protected from outside", ({ id }) => this.#cloud.protect(id)),
    stop: () => {
      const stop = ({ id }) => {
        this.#lives.get(id).wasStopped = true;
        this.#cloud.stop(id);
      };
      this.#toOne("server stopped from outside", stop, "running");
    },
    unlabel: () =>
      this.#toOne("labels removed from outside", ({ id, labels: { [OWNERSHIP.owner]: _, ...others } }) => {
        const isOnlyOwner = this.#random.chance(0.2);
        if (isOnlyOwner) this.#foreign.add(id);
        this.#cloud.relabel(id, isOnlyOwner ? others : {});
      }),
    intrude: () => {
      if (this.#foreign.size > 0) return this.removeForeignServers();
      this.#toOne("server of another installation", ({ cloud, labels }) => {
        this.#foreign.add(this.#cloud.add({ cloud, labels: { ...labels, [OWNERSHIP.owner]: "another" } }).id);
      });
    },
  };

  #toOne(fault, deed, wantedState?) {
    const isFit = ({ id, labels, state }) =>
      this.#lives.has(id) &&
      (labels[OWNERSHIP.owner] || this.#lives.get(id).isAdopted) &&
      state !== "deleting" &&
      state === (wantedState ?? state);
    const server = this.#random.pick(this.#cloud.servers().filter(isFit));
    if (!server) return;
    this.#inject(fault, server.id);
    deed(server);
  }
}
