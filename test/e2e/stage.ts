// A controller with every sender's secret, and a receiver that gets all that it sends.
import { expect } from "vitest";
import { SimulatedCloud } from "../../src/simulator/cloud.ts";
import { CLOUD_SECRETS, deliverTo, listen, startController, until } from "../support/controller.ts";
import { CHAT, Senders, sendersSecrets } from "../support/senders.ts";
import { auto, fleetOn } from "./fleets.ts";
import { NEVER_ANSWERED, startReceiver } from "./receiver.ts";

/** `statusOf` is the receiver's. */
export async function startStage(statusOf = undefined) {
  const receiver = await startReceiver(statusOf);
  const secrets = { ...CLOUD_SECRETS, ...sendersSecrets(receiver.url) };
  let controller = await startController(secrets);
  const servers = [receiver];

  /** A fleet with a cloud of its own, so that cases can run together. Its one pool has its name and one server. */
  async function addFleet(name, { scale = {}, notify = undefined, ...keys } = {}) {
    const simulated = new SimulatedCloud({ bootMs: 100 });
    const line = { isHanging: false, held: 0 };
    const cloud = await listen((request) => {
      if (!line.isHanging) return simulated.fetch(request);
      line.held++;
      return NEVER_ANSWERED;
    });
    servers.push(cloud);
    const call = async (method, path, sent = undefined) => {
      const { status, body } = await controller.http(method, `/v1/fleets/${name}${path}`, sent);
      expect(status, JSON.stringify(body)).toBe(200);
      return body;
    };
    const status = () => call("GET", `/pools/${name}`);
    /** Waits until the controller and the cloud agree on this count. */
    const reaches = (count) =>
      until(async () => {
        expect(await status()).toMatchObject({ state: "steady", ready: count });
        expect(simulated.servers()).toHaveLength(count);
      });
    const pool = {
      hostname: name,
      provider: "hetzner",
      plan: "cx23",
      scale: { default: auto(1), max: { def: 9 }, ...scale },
      ...keys,
    };
    await call("PUT", "", fleetOn(cloud.url, name, [pool], { chat: CHAT, notify }));
    await reaches(1);
    const events = async (kinds) => (await call("GET", `/events?kind=${kinds}`)).events;
    return { name, simulated, line, status, reaches, events };
  }

  return {
    receiver,
    secrets,
    senders: new Senders(receiver.url),
    addFleet,
    deliver: (request) => deliverTo(controller.url, request),

    /** Waits for the first post to a path that holds this text. */
    arrival: (path, text = "") =>
      until(() => {
        const post = receiver.posts.find((each) => each.path.startsWith(path) && each.text.includes(text));
        if (!post) throw new Error(`nothing with "${text}" has reached ${path}`);
        return post;
      }),

    async restart(meanwhile) {
      controller = await controller.restart(meanwhile);
    },

    async stop() {
      await controller.stop();
      for (const server of servers) server.close();
    },
  };
}
