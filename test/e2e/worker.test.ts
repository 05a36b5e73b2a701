// The built bundle in workerd, with real alarms, real SQLite objects and the real cron trigger.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { unstable_readConfig } from "wrangler";
import { COMPATIBILITY_DATE } from "../../src/cli/host/workerd.ts";
import { SimulatedCloud } from "../../src/simulator/cloud.ts";
import { CLOUD_SECRETS, httpTo, listen, TOKEN, until } from "../support/controller.ts";
import { auto, CLOUDS, fleetOn, serversOf } from "./fleets.ts";

const deployment = unstable_readConfig({ config: "wrangler.toml" });
const simulated = new SimulatedCloud({ bootMs: 200, hetznerToken: CLOUD_SECRETS.HCLOUD_TOKEN });
let cloudServer: Awaited<ReturnType<typeof listen>>;
let miniflare: Miniflare;
let http: ReturnType<typeof httpTo>;

beforeAll(async () => {
  cloudServer = await listen(simulated.fetch);
  const objects = deployment.durable_objects.bindings.map(({ name, class_name }) => [
    name,
    { className: class_name, useSQLite: true },
  ]);
  miniflare = new Miniflare(
    convertV4MiniflareOptions({
      modules: true,
      scriptPath: "dist/worker.js",
      compatibilityDate: deployment.compatibility_date,
      durableObjects: Object.fromEntries(objects),
      bindings: { ...CLOUD_SECRETS, TIDESCALE_ADMIN_TOKEN: TOKEN },
      handleStructuredLogs() {},
    }),
  );
  http = httpTo((await miniflare.ready).origin);
});

afterAll(async () => {
  await miniflare.dispose();
  cloudServer.close();
});

test("serve runs the Worker with the same compatibility date as a deployment, and a cron is deployed", () => {
  expect(COMPATIBILITY_DATE).toBe(deployment.compatibility_date);
  expect(deployment.triggers.crons).toEqual(["* * * * *"]);
});

test("the production bundle holds no simulated cloud", () => {
  expect(readFileSync("src/simulator/hetzner/create-server.ts", "utf8")).toContain("simulated-root-password");
  expect(readFileSync("dist/worker.js", "utf8")).not.toContain("simulated");
});

describe.each(CLOUDS)("on $cloud", ({ cloud, provider, plan }) => {
  async function start(scenario, scale) {
    const name = `${scenario}-${cloud}`;
    const path = `/v1/fleets/${name}/pools/web`;
    const apply = async (rules) => {
      const file = fleetOn(cloudServer.url, name, [{ hostname: "web", provider, plan, scale: rules }]);
      expect(await http("PUT", `/v1/fleets/${name}`, file)).toMatchObject({ status: 200 });
    };
    const servers = () => serversOf(simulated, name);
    const settlesAt = (count) =>
      until(async () => {
        const { body } = await http("GET", path);
        expect(body).toMatchObject({ state: "steady", desired: count, ready: count, problems: [] });
        expect(servers().map((server) => server.cloud)).toEqual(Array(count).fill(cloud));
        return body;
      });
    await apply(scale);
    return { path, apply, servers, settlesAt };
  }

  test("a window opens and servers appear within a second; it closes and they go", async () => {
    const { apply, servers, settlesAt } = await start("window", { default: auto(0) });
    await settlesAt(0);
    const opens = Date.now() + 1500;
    const closes = opens + 2000;
    const window = { from: new Date(opens).toISOString(), to: new Date(closes).toISOString() };
    await apply({ default: auto(0), up: auto(3, window) });

    // Only the cloud is watched, so nothing but the alarm can have woken the fleet.
    await until(() => expect(servers()).toHaveLength(3));
    for (const { createdAt } of servers()) {
      expect(createdAt).toBeGreaterThanOrEqual(opens);
      expect(createdAt).toBeLessThan(opens + 1000);
    }
    await until(() => expect(servers()).toHaveLength(0));
    expect(Date.now()).toBeGreaterThanOrEqual(closes);
  });

  test.concurrent("a request raises the pool, and expires", async () => {
    const { path, servers, settlesAt } = await start("request", { default: auto(1), max: { def: 5 } });
    await settlesAt(1);
    const { status, body } = await http("POST", `${path}/requests`, { def: "4", expire: "3s" });
    expect(status).toBe(202);
    await until(() => expect(servers()).toHaveLength(4));
    await until(() => expect(servers()).toHaveLength(1));
    expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(body.until));
    expect(await settlesAt(1)).toMatchObject({ requests: [] });
  });

  test.concurrent("a manual rule waits for approval", async () => {
    const { path, settlesAt } = await start("manual", {
      default: auto(1),
      up: { def: 3, from: "2020-01-01" },
    });
    await settlesAt(1);
    await sleep(1000);
    const { proposals } = await settlesAt(1);
    expect(proposals).toMatchObject([{ rule: "up", desired: 3 }]);
    expect(await http("POST", `${path}/proposals/${proposals[0].id}/approve`)).toMatchObject({ status: 200 });
    expect(await settlesAt(3)).toMatchObject({ proposals: [] });
  });

  test("the cron trigger heals a server deleted from outside", async () => {
    const { servers, settlesAt } = await start("cron", { default: auto(2) });
    await settlesAt(2);
    const [victim, survivor] = servers().map(({ id }) => id);
    simulated.destroy(victim);
    await sleep(1000);
    expect(servers()).toHaveLength(1);

    const worker = await miniflare.getWorker();
    expect(await worker.scheduled({ cron: "* * * * *" })).toMatchObject({ outcome: "ok" });
    await until(() => expect(servers()).toHaveLength(2), 10_000);
    const ids = (await settlesAt(2)).servers.map(({ id }) => id);
    expect(ids).toContain(survivor);
    expect(ids).not.toContain(victim);
  });

  test.concurrent("a pool that needs more calls than one pass may make still gets there", async () => {
    const { apply, settlesAt } = await start("large", { default: auto(70) });
    await settlesAt(70);
    await apply({ default: auto(0) });
    await settlesAt(0);
  });
});
