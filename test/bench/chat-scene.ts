// What the chat benchmark measures: `serve` with one fleet of a server a pool, and a channel that takes its notices.
import { SimulatedCloud } from "../../src/simulator/cloud.ts";
import { auto, fleetOn, proposed } from "../e2e/fleets.ts";
import { NEVER_ANSWERED, startReceiver } from "../e2e/receiver.ts";
import { CLOUD_SECRETS, deliverTo, httpTo, listen, startController, until } from "../support/controller.ts";
import { CHAT, Senders, sendersSecrets } from "../support/senders.ts";

const FLEET = "/v1/fleets/shop";
const MOST_PROPOSALS = 110;
const SETTLING_MS = 300_000;
/** Has no common factor with the number of pools, so commands spread over the whole file. */
const STRIDE = 7;

export async function startScene(count) {
  const simulated = new SimulatedCloud({ bootMs: 100, rateLimits: false });
  let isHanging = false;
  let held = 0;
  const cloud = await listen((request) => {
    if (!isHanging) return simulated.fetch(request);
    held++;
    return NEVER_ANSWERED;
  });
  const receiver = await startReceiver();
  const secrets = { ...CLOUD_SECRETS, ...sendersSecrets(receiver.url) };
  let controller = await startController(secrets);

  async function call(method, path, sent = undefined) {
    const { status, body } = await controller.http(method, path, sent);
    if (status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(body)}`);
    return body;
  }

  // Proposals have pools of their own, as a request would override them.
  const names = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}-${index}`);
  const asking = names("batch", Math.min(count / 2, MOST_PROPOSALS));
  const plain = names("web", count - asking.length - 1);
  const poolOf = (hostname, up = [], keys = {}) => ({
    hostname,
    provider: "hetzner",
    plan: "cx23",
    scale: { default: auto(1), max: { def: 9 }, up },
    ...keys,
  });
  let revision = 0;
  let proposals = [];
  /** A rule with a new name is proposed anew. */
  async function apply() {
    revision++;
    const pools = [
      ...plain.map((name) => poolOf(name)),
      ...asking.map((name) => poolOf(name, [proposed(`busy-${revision}`, 2)])),
      poolOf("runners", [{ name: "backlog", def: 4, mode: "ondemand" }], { github: { labels: "linux" } }),
    ];
    await call(
      "PUT",
      FLEET,
      fleetOn(cloud.url, "shop", pools, { chat: CHAT, notify: { ops: { kind: "slack" } } }),
    );
    proposals = (await call("GET", FLEET)).pools.flatMap((pool) => pool.proposals.map(({ id }) => id));
  }

  async function stop() {
    await controller.stop();
    cloud.close();
    receiver.close();
  }

  const poolAt = (index) => plain[(index * STRIDE) % plain.length];
  const alertmanager = { name: "alertmanager", role: "operator", scope: "shop/runners" };
  const { token } = await (async () => {
    await apply();
    await until(async () => {
      const unready = (await call("GET", FLEET)).pools.filter(({ state }) => state !== "steady");
      if (unready.length > 0) throw new Error(`${unready.length} pools have not settled`);
    }, SETTLING_MS);
    return call("POST", "/v1/tokens", alertmanager);
  })().catch((error) => stop().then(() => Promise.reject(error)));

  return {
    senders: new Senders(receiver.url),
    poolAt,
    stop,
    http: (...request) => controller.http(...request),
    asAlertmanager: (...request) => httpTo(controller.url, token)(...request),
    sending: (request) => () => deliverTo(controller.url, request),

    /** A pool holds only so many. */
    async cancelRequests() {
      for (const { pool, requests } of (await call("GET", FLEET)).pools)
        for (const { id } of requests) await call("DELETE", `${FLEET}/pools/${pool}/requests/${id}`);
    },

    async nextProposal() {
      if (proposals.length === 0) await apply();
      return proposals.pop();
    },

    /** Returns once a call of the controller's is hanging. */
    async hangCloud() {
      isHanging = true;
      await call("POST", `${FLEET}/pools/runners/requests`, { def: 2, expire: "1s" });
      await until(() => {
        if (held === 0) throw new Error("the cloud has had no call");
      });
    },

    async restart() {
      controller = await controller.restart();
    },
  };
}
