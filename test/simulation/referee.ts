import { OWNERSHIP } from "../../src/providers/labels.ts";
import { SECOND } from "../../src/time/units.ts";
import { Books } from "./books.ts";
import { BOOT_TIMEOUT_S } from "./random-fleet.ts";

/** The age that a listing may have when a removal rests on it. Only pools of two pages get the extra seconds. */
const FRESH_MS = 32 * SECOND;
/** A server's boot is timed from its create call, which can be this slow to arrive. */
const SLOWEST_CALL_MS = 25 * SECOND;

/** Holds each change that the controller makes against the promises, and the cloud's own truth. */
export class Referee {
  breaches = [];
  books;
  #rig;
  /** What is known of each server that the controller made. */
  #lives = new Map();
  /** Every create call so far. */
  #creates = [];

  constructor(rig) {
    this.#rig = rig;
    this.books = new Books(rig.host.database);
    rig.cloud.onChange = ({ kind, server }) => {
      if (kind === "created") this.#created(server);
      else if (!this.#lives.has(server.id)) this.#breach(`${server.id} was not ours to remove`);
    };
  }

  onSend(call) {
    if (call.kind === "create") this.#creating(call);
    if (call.kind === "remove") for (const id of call.input) this.#removing(id, call.input);
    if (call.kind === "release") for (const { id } of call.input) this.#releasing(id);
  }

  noteMeddling({ id }, deed) {
    const life = this.#lives.get(id);
    const now = this.#rig.clock.now();
    const seen = this.books.serverRecord(life.pool, id)?.state;
    if (deed === "protect") life.protectedAt ??= now;
    if (deed === "start") life.startedAt = now;
    if (deed !== "stop" && deed !== "destroy") return;
    life.lostAt = now;
    // One that stops before the controller has seen it run looks like any failed boot.
    if (seen === "ready") life.holdsData = !life.isDoomed || life.startedAt !== undefined;
    else life.isDoomed ||= !life.holdsData;
  }

  #creating({ input: { labels }, at }) {
    const pool = labels[OWNERSHIP.pool];
    const terms = this.books.termsOf(pool, at);
    if (!terms || terms.isFrozen || terms.dropped) this.#breach(`a create for ${pool}, which may not change`);
    this.#creates.push({ pool, at, ...terms });
  }

  #created(server) {
    const { cloud, network, clock } = this.#rig;
    const pool = server.labels[OWNERSHIP.pool];
    const isDoomed = cloud.conditions.boot !== "ok";
    this.#lives.set(server.id, { pool, createdAt: clock.now(), isDoomed });
    // Calls overtake each other, so the limit is the highest under which one was sent since this one.
    const since = this.#creates.filter((call) => call.pool === pool && call.at >= network.arriving.at);
    const max = Math.max(...since.map((call) => call.max));
    const servers = this.#rig.servers(pool);
    if (servers.length > max) this.#breach(`${pool} has ${servers.length} servers, above max ${max}`);
    const working = servers.filter(({ id, state }) => {
      const life = this.#lives.get(id);
      return state !== "deleting" && life && !life.isDoomed && !life.lostAt && !life.isLeaving;
    });
    const desired = Math.max(...since.map((call) => call.desired));
    if (working.length > desired)
      this.#breach(`${pool} got ${working.length} servers, and wanted ${desired}`);
  }

  #releasing(id) {
    const life = this.#lives.get(id);
    const terms = life && this.books.termsOf(life.pool, this.#rig.clock.now());
    if (terms?.dropped !== "release" || terms.isFrozen) this.#breach(`${id} was released unasked`);
    else Object.assign(life, { isLeaving: true, lostAt: this.#rig.clock.now() });
  }

  #removing(id, batch) {
    const now = this.#rig.clock.now();
    const life = this.#lives.get(id);
    if (!life) return this.#breach(`${id} is not ours to remove`);
    const { pool } = life;
    const terms = this.books.termsOf(pool, now);
    if (!terms || terms.isFrozen || terms.deleteLock || terms.dropped === "release")
      return this.#breach(`a delete in ${pool}, which may lose nothing`);
    life.isLeaving = true;
    const listings = this.#rig.network.sent("list").filter(({ at }) => now - at <= FRESH_MS);
    if (!listings.some(({ input }) => (input[OWNERSHIP.pool] ?? pool) === pool))
      this.#breach(`${id} was removed without a fresh listing`);
    const server = this.#rig.cloud.servers().find((other) => other.id === id);
    if (!server || server.state === "deleting") return;
    if (!server.labels[OWNERSHIP.owner]) return this.#breach(`${id} no longer has our labels`);
    // EC2 shows protection only by refusing.
    if (server.cloud === "hetzner" && server.protected && now - life.protectedAt > FRESH_MS)
      this.#breach(`${id} is protected`);
    if (this.#isNeeded(server, life, terms, batch, now))
      this.#breach(`${pool} needed ${id} to have ${terms.desired}`);
  }

  #isNeeded(server, life, { desired, max, replaceUnhealthy }, batch, now) {
    const unseenMs = FRESH_MS + this.#rig.cloud.conditions.listLagMs;
    const isRecent = (at) => now - at <= unseenMs;
    const isOff = server.state === "stopped" || isRecent(life.startedAt);
    if (life.isDoomed && !life.holdsData) return false;
    if (isOff && replaceUnhealthy) return false;

    // What the controller cannot know to be lost yet counts in its favour.
    const states = new Map(this.#rig.servers(life.pool).map(({ id, state }) => [id, state]));
    const others = [...this.#lives].filter(([id, { pool }]) => pool === life.pool && !batch.includes(id));
    const mayBoot = ({ isDoomed, createdAt }) =>
      isDoomed && isRecent(createdAt + BOOT_TIMEOUT_S * SECOND + SLOWEST_CALL_MS);
    const present = others.filter(
      ([id, other]) =>
        (states.has(id) && states.get(id) !== "deleting") || isRecent(other.lostAt) || mayBoot(other),
    );
    const working = present.filter(
      ([id, other]) => states.get(id) !== "stopped" || isRecent(other.lostAt) || mayBoot(other),
    );
    return present.length < max && (isOff ? present : working).length < desired;
  }

  #breach(message) {
    this.breaches.push(`${new Date(this.#rig.clock.now()).toISOString()} ${message}`);
  }
}
