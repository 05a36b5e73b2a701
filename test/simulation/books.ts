import { readFleet } from "../../src/config/read-fleet.ts";
import { sourceOf } from "../../src/config/source.ts";
import { countAt } from "../../src/policy/count.ts";

/** What people have asked of a fleet, read from its database and never from the engine's memory. */
export class Books {
  #database;
  #revision;

  constructor(database) {
    this.#database = database;
  }

  /** Undefined for a pool that is unknown or forgotten. */
  termsOf(name, now) {
    const fleet = this.#fleet();
    const record = this.#records("pools", "").get(name);
    const config = fleet.pools.get(name);
    if (!config && !record?.dropped) return undefined;
    const { lock, notUse, deleteLock, replaceUnhealthy } = config ?? fleet.locks;
    const facts = { ...record, requests: this.requests(name, now) };
    const { desired, max } = config ? countAt(config, facts, now) : { desired: 0, max: 0 };
    const isPaused = record.pause !== undefined && now < (record.pause.until ?? Infinity);
    const dropped = record.dropped?.servers;
    return {
      desired,
      max,
      deleteLock,
      replaceUnhealthy,
      dropped,
      isPaused,
      isFrozen: lock || notUse || isPaused,
    };
  }

  pools() {
    return [...this.#records("pools", "").keys()];
  }

  requests(pool, now) {
    const open = [...this.#records("requests", pool).values()].filter(
      ({ ended, until }) => !ended && now < until,
    );
    return open.sort((a, b) => a.sequence - b.sequence);
  }

  serverRecord(pool, id) {
    return this.#records("servers", pool).get(id);
  }

  #records(table, scope) {
    const rows = this.#database.prepare(`SELECT key, record FROM ${table} WHERE scope = ?`).all(scope);
    return new Map(rows.map(({ key, record }) => [key, JSON.parse(record)]));
  }

  #fleet() {
    const { number, document } = this.#database.prepare("SELECT * FROM revisions ORDER BY number DESC").get();
    if (this.#revision?.number !== number)
      this.#revision = { number, ...readFleet(sourceOf("revision", JSON.parse(document)), {}) };
    return this.#revision.fleet;
  }
}
