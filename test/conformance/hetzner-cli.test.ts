// Hetzner's own client reads what the built product made in the simulated cloud.
import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { SimulatedCloud } from "../../src/simulator/cloud.ts";
import { listen, startController } from "../support/controller.ts";
import { fleetOn, poolOf, steadyAt } from "./product.ts";

const HCLOUD_TOKEN = "t".repeat(64);

async function hcloud(HCLOUD_ENDPOINT, ...args) {
  const env = { PATH: process.env.PATH, HCLOUD_CONFIG: devNull, HCLOUD_ENDPOINT, HCLOUD_TOKEN };
  return (await promisify(execFile)("hcloud", args, { env })).stdout;
}

test("hcloud lists a pool's servers by label, over two pages", async () => {
  const cloud = new SimulatedCloud({ bootMs: 100, hetznerToken: HCLOUD_TOKEN });
  const pagesRead = [];
  const server = await listen((request) => {
    if (request.headers.get("user-agent")?.startsWith("hcloud")) {
      pagesRead.push(new URL(request.url).searchParams.get("page"));
    }
    return cloud.fetch(request);
  });
  onTestFinished(() => server.close());
  const controller = await startController({ HCLOUD_TOKEN });
  onTestFinished(() => controller.stop());
  const endpoint = `${server.url}/v1`;
  const fleet = fleetOn(controller, "shop", { kind: "hetzner", endpoint });
  const listed = async (selector) => {
    const columns = ["--output", "noheader", "--output", "columns=id,name,status,type,ipv4"];
    const table = await hcloud(endpoint, "server", "list", "--selector", selector, ...columns);
    return table.split("\n").flatMap((row) => (row ? [row.trim().replace(/\s+/g, " ")] : []));
  };
  const web = (count) => poolOf("web", count, { plan: "cx23", labels: { use: "web" } });
  const workers = poolOf("workers", 3, { plan: "cax11" });
  cloud.add({ cloud: "hetzner", name: "bystander", labels: { use: "web" } });

  await fleet.apply([web(60), workers]);
  await fleet.reaches("web", steadyAt(60));
  await fleet.reaches("workers", steadyAt(3));

  const { servers } = await fleet.status("web");
  const rows = servers.map(({ id, name, address }) => `${id} ${name} running cx23 ${address}`);
  expect((await listed("tidescale-fleet=shop,tidescale-pool=web")).sort()).toEqual(rows.sort());
  expect(pagesRead).toEqual(["1", "2"]);
  expect(await listed("tidescale-owner")).toHaveLength(63);

  await fleet.apply([web(0), workers]);
  await fleet.reaches("web", steadyAt(0));

  expect(await listed("use=web")).toEqual([expect.stringContaining("bystander")]);
});
