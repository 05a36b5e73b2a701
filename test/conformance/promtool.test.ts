import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { SimulatedCloud } from "../../src/simulator/cloud.ts";
import { listen, startController } from "../support/controller.ts";
import { fleetOn, poolOf, steadyAt } from "./product.ts";

function check(input) {
  const { error, status, stderr } = spawnSync(".tools/bin/promtool", ["check", "metrics"], {
    input,
    encoding: "utf8",
  });
  if (error) throw new Error(`promtool does not run; run .ci/install-judges: ${error.message}`);
  return { status, stderr };
}

test("promtool finds nothing wrong with /metrics, with no fleet and with several", async () => {
  const cloud = await listen(new SimulatedCloud({ bootMs: 100 }).fetch);
  const controller = await startController();
  onTestFinished(() => controller.stop().then(cloud.close));
  const scrape = async () => {
    const response = await fetch(`${controller.url}/metrics`, {
      headers: { Authorization: `Bearer ${controller.token}` },
    });
    expect(response.headers.get("Content-Type")).toMatch(/^text\/plain; version=0\.0\.4/);
    return response.text();
  };
  expect(check(await scrape())).toEqual({ status: 0, stderr: "" });

  for (const name of ["shop", "Blog_2.0"]) {
    const fleet = fleetOn(controller, name, { kind: "hetzner", endpoint: `${cloud.url}/v1` });
    await fleet.apply([
      poolOf("web", 2, { plan: "cx23" }),
      poolOf("broken", 1, { plan: "cx11" }),
      { hostname: "idle" },
    ]);
    await fleet.reaches("web", steadyAt(2));
  }
  const metrics = await scrape();
  expect(metrics).toContain('tidescale_pool_servers{fleet="Blog_2.0",pool="web",state="ready"} 2');
  expect(metrics).toContain("tidescale_cloud_calls_total{");
  expect(check(metrics)).toEqual({ status: 0, stderr: "" });
  // The judge can say no.
  expect(check(metrics.replaceAll("calls_total", "calls")).status).not.toBe(0);
});
