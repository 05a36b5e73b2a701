import { deskOf, Tokens } from "../../src/access/tokens.ts";
import { api } from "../../src/api/app.ts";
import { HealthCheck } from "../../src/api/health.ts";
import { Throttle } from "../../src/api/throttle.ts";
import { Client } from "../../src/client/client.ts";
import { FleetNames } from "../../src/fleet/directory.ts";
import { watchdog } from "../../src/fleet/watchdog.ts";
import { OWNERSHIP } from "../../src/providers/labels.ts";
import { SimulatedCloud } from "../../src/simulator/cloud.ts";
import { MINUTE } from "../../src/time/units.ts";
import { fleetOf } from "./fleet-files.ts";
import { FleetHost } from "./fleet-host.ts";
import { INBOX } from "./inbox.ts";
import { Network } from "./network.ts";
import { seeded } from "./seeded.ts";
import { sendersSecrets } from "./senders.ts";
import { sqlOn } from "./sqlite.ts";
import { VirtualClock } from "./virtual-clock.ts";

/** A Monday, 08:00 UTC. */
export const START = Date.UTC(2027, 0, 4, 8);
export const FLEET = "/v1/fleets/shop";
export const WEB = `${FLEET}/pools/web`;
export const ADMIN_TOKEN = "admin-token-of-the-rig-0123456789";
export const SECRETS = {
  HCLOUD_TOKEN: "hetzner-token-of-the-rig",
  AWS_ACCESS_KEY_ID: "AKIAOFTHERIG",
  AWS_SECRET_ACCESS_KEY: "aws-secret-of-the-rig",
  AWS_SESSION_TOKEN: "aws-session-of-the-rig",
};

/** The real API, engine and adapters, on a simulated cloud and a virtual clock. */
export class Rig {
  clock = new VirtualClock(START);
  secrets = { ...SECRETS, ...sendersSecrets(INBOX) };
  logs = [];
  #hosts = new Map();
  #names;
  #world;

  constructor({ seed = 1, limits, observeOnly, ...conditions } = {}) {
    this.cloud = new SimulatedCloud({ now: this.clock.now, ...conditions });
    this.network = new Network(this.clock, this.cloud);
    this.inbox = this.network.inbox;
    const ports = {
      log: (entry) => this.logs.push(entry),
      random: seeded(seed).next,
      secret: (name) => this.secrets[name],
      register: async (name, platforms) => this.#names.add(name, platforms),
      limits: { callsPerPass: 50, connections: 6, ...limits },
      observeOnly,
    };
    this.#world = { clock: this.clock, network: this.network, ports };
    this.loseState();
  }

  /** Ends the controller for good, and starts one with nothing stored on the same cloud. */
  loseState() {
    for (const host of this.#hosts.values()) {
      host.crash();
      host.loseAlarm();
    }
    this.#hosts.clear();
    const { log } = this.#world.ports;
    const { now } = this.clock;
    this.directory = sqlOn();
    this.#names = new FleetNames(this.directory);
    this.controller = {
      adminToken: ADMIN_TOKEN,
      log,
      now,
      secret: (name) => this.secrets[name],
      fetch: (request) => this.inbox.fetch(request),
      inBackground: () => {},
      fleets: {
        names: async (platform) => (platform ? this.#names.on(platform) : this.#names.all()),
        get: (name) => this.hostOf(name),
      },
      tokens: deskOf(new Tokens({ sql: this.directory, log, now })),
      throttle: new Throttle(),
      health: new HealthCheck(),
    };
  }

  /** A rig whose pools have had half a minute to reach their counts, with the calls for that forgotten. */
  static async running(pools, { file, ...options } = {}) {
    const rig = new Rig(options);
    const { status, body } = await rig.apply(pools, file);
    if (status !== 200) throw new Error(body.detail);
    await rig.wait(MINUTE / 2);
    rig.network.calls.length = 0;
    return rig;
  }

  get client() {
    return new Client("http://127.0.0.1", ADMIN_TOKEN, (url, init) =>
      api.fetch(new Request(url, init), this.controller),
    );
  }

  get host() {
    return this.hostOf("shop");
  }

  hostOf(name) {
    if (!this.#hosts.has(name)) this.#hosts.set(name, new FleetHost(this.#world));
    return this.#hosts.get(name);
  }

  wait(ms) {
    return this.clock.advance(ms);
  }

  /** Waits until a time of the first day, such as `08:10` or `08:10:01`. */
  until(time) {
    return this.wait(Date.parse(`2027-01-04T${time}Z`) - this.clock.now());
  }

  /** Lets time pass until a command that calls a cloud has answered. */
  async during(command) {
    let isOpen = true;
    const answer = command.finally(() => (isOpen = false));
    while (isOpen) await this.wait(5);
    return answer;
  }

  watchdog() {
    return watchdog(this.controller);
  }

  startCron() {
    this.clock.after(MINUTE, () => {
      this.startCron();
      return this.watchdog();
    });
  }

  async http(method, path, body?, headers = {}) {
    const request = new Request(`http://127.0.0.1${path}`, {
      method,
      headers: { Authorization: `Bearer ${ADMIN_TOKEN}`, ...headers },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const response = await api.fetch(request, this.controller);
    const isJson = response.headers.get("Content-Type")?.includes("json");
    return {
      status: response.status,
      headers: response.headers,
      body: await (isJson ? response.json() : response.text()),
    };
  }

  /** Sends what one of `senders.ts` has made. */
  deliver({ path, body, headers }) {
    return this.http("POST", path, body, { Authorization: "", ...headers });
  }

  /** Issues a token, and gives a function like `http` that sends it. */
  async holderOf(asked) {
    const { status, body } = await this.http("POST", "/v1/tokens", { name: "someone", ...asked });
    if (status !== 201) throw new Error(body.detail);
    return (method, path, content?) =>
      this.http(method, path, content, { Authorization: `Bearer ${body.token}` });
  }

  apply(pools, { query = "", headers, ...keys } = {}) {
    return this.http("PUT", FLEET + query, fleetOf(pools, keys), headers);
  }

  request(body, headers?) {
    return this.http("POST", `${WEB}/requests`, body, headers);
  }

  async status(pool = "web") {
    return (await this.http("GET", `${FLEET}/pools/${pool}`)).body;
  }

  async events(kind?) {
    const { body } = await this.http("GET", `${FLEET}/events?limit=1000`);
    return body.events.filter((event) => !kind || event.kind === kind);
  }

  /** What the cloud really has, oldest first. */
  servers(pool = "web") {
    return this.cloud.servers().filter(({ labels }) => labels[OWNERSHIP.pool] === pool);
  }

  ids(pool?) {
    return this.servers(pool).map(({ id }) => id);
  }

  states(pool?) {
    return this.servers(pool).map(({ state }) => state);
  }

  /** Gives a function that tells the most servers that the pool has had at once since now. */
  watchPeak(pool?) {
    let peak = this.servers(pool).length;
    this.cloud.onChange = () => {
      peak = Math.max(peak, this.servers(pool).length);
    };
    return () => peak;
  }
}
