import { DatabaseSync } from "node:sqlite";
import { Engine } from "../../src/fleet/engine.ts";
import { sqlOn } from "./sqlite.ts";

/** Stands in for a fleet's Durable Object: its storage and alarm last, and its engine can die at any time. */
export class FleetHost {
  database = new DatabaseSync(":memory:");
  alarmAt = Infinity;
  wakeUps = 0;
  /** The values of each row that was ever written or deleted. */
  written = [];
  /** Runs before each write. It may throw, or call `crash`. */
  onWrite = () => {};
  /** Hears of each write that goes ahead. Its transaction may still fail. */
  onWritten = (_query, _values) => {};
  isAlarmLost = () => false;
  /** Asked when an idle engine is next needed: has the platform dropped it from memory meanwhile? */
  hasHibernated = (_idleMs) => false;
  #world;
  #process;
  #statements = new Map();
  #callOffAlarm = () => {};

  constructor(world) {
    this.#world = world;
  }

  get writes() {
    return this.written.length;
  }

  run(name, input) {
    return this.#started().engine.run(name, input);
  }

  /** The next command or alarm starts a new engine on the same storage. */
  crash() {
    const wasInAlarm = this.#process?.inAlarm;
    this.#process = undefined;
    if (wasInAlarm) this.#arm(this.alarmAt);
  }

  /** Ends the engine, and throws away all that it stored. */
  wipe() {
    this.crash();
    this.#arm(Infinity);
    for (const { name } of this.database.prepare("SELECT name FROM sqlite_master WHERE type = 'table'").all())
      this.database.exec(`DROP TABLE ${name}`);
  }

  /** The alarm stays stored, and never comes. */
  loseAlarm() {
    this.#callOffAlarm();
  }

  deliverAlarm() {
    const process = this.#started();
    this.wakeUps++;
    process.inAlarm = true;
    process.engine.alarm().then(() => {
      process.inAlarm = false;
      process.activeAt = this.#world.clock.now();
      if (this.#process === process) this.#arm(this.alarmAt);
    });
  }

  #arm(at) {
    const { clock } = this.#world;
    this.alarmAt = at;
    this.#callOffAlarm();
    this.#callOffAlarm = clock.after(at - clock.now(), () => {
      // The platform runs one alarm at a time.
      if (this.#process?.inAlarm) return;
      this.alarmAt = Infinity;
      if (!this.isAlarmLost()) this.deliverAlarm();
    });
  }

  #started() {
    const now = this.#world.clock.now();
    const last = this.#process;
    const process = last && (last.inAlarm || !this.hasHibernated(now - last.activeAt)) ? last : this.#start();
    process.activeAt = now;
    return process;
  }

  #start() {
    const { clock, network, ports } = this.#world;
    const process = { inAlarm: false };
    const isAlive = () => this.#process === process;
    this.#process = process;
    const beforeWrite = (values, query) => {
      if (isAlive() && process.engine) this.onWrite();
      if (!isAlive()) throw new Error("the process has died");
      this.written.push(values.join(" "));
      this.onWritten(query, values);
    };
    try {
      process.engine = new Engine({
        ...ports,
        ...network.portsFor(isAlive),
        sql: sqlOn(this.database, beforeWrite, this.#statements),
        clock: { now: clock.now, after: (ms, action) => clock.after(ms, () => void (isAlive() && action())) },
        setAlarm: (at) => isAlive() && this.#arm(at),
        log: (entry) => isAlive() && ports.log(entry),
      });
    } catch (error) {
      this.#process = undefined;
      throw error;
    }
    return process;
  }
}
