import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SimulatedCloud } from "../../src/simulator/cloud.ts";
import { listen, startController, until } from "../support/controller.ts";
import { startAlertmanager } from "./alertmanager.ts";
import { fleetOn, poolOf, steadyAt } from "./product.ts";

/** The users' example, with nothing changed but the URL, the token's file and the timings. */
function exampleFor(url, tokenFile) {
  const changes = [
    [/https:\/\/tidescale\.example\.com/, url],
    [/(?<=credentials_file: ).*/, tokenFile],
    [/(?<=group_wait: ).*/, "100ms"],
    [/(?<=group_interval: ).*/, "200ms"],
    [/(?<=repeat_interval: ).*/, "200ms"],
  ];
  let example = readFileSync("infra/alertmanager/alertmanager.yml", "utf8");
  for (const [pattern, value] of changes) {
    expect(example).toMatch(pattern);
    example = example.replace(pattern, value);
  }
  expect(example.match(/https?:\/\/[^/]+/g)).toEqual([url]);
  return example;
}

test("Alertmanager holds a rule in force for as long as one of its alerts fires", async () => {
  const simulated = new SimulatedCloud({ bootMs: 100 });
  const cloud = await listen(simulated.fetch);
  const controller = await startController();
  onTestFinished(() => controller.stop().then(cloud.close));
  const fleet = fleetOn(controller, "shop", { kind: "hetzner", endpoint: `${cloud.url}/v1` });
  const { scale } = poolOf("workers", 1);
  const up = [{ name: "backlog", def: 4, mode: "ondemand" }];
  await fleet.apply(
    ["workers", "db"].map((name) => poolOf(name, 1, { plan: "cx23", scale: { ...scale, up } })),
  );
  await fleet.reaches("workers", steadyAt(1));

  const tokenFile = join(controller.folder, "tidescale-token");
  const issued = await controller.cli(
    ..."token create alertmanager --role operator --scope shop/workers".split(" "),
  );
  writeFileSync(tokenFile, issued.stdout);
  writeFileSync(join(controller.folder, "alertmanager.yml"), exampleFor(controller.url, tokenFile));
  const alertmanager = await startAlertmanager(controller.folder);
  onTestFinished(alertmanager.stop);

  const startsAt = new Date().toISOString();
  const fire = (labels) => alertmanager.report({ labels: { alertname: "QueueIsLong", ...labels }, startsAt });
  const resolve = (labels) =>
    alertmanager.report({
      labels: { alertname: "QueueIsLong", ...labels },
      startsAt,
      endsAt: new Date().toISOString(),
    });
  /** A call may be under way already, so it takes several to be sure that one has the latest news. */
  async function repeats() {
    const { ended } = await alertmanager.calls();
    await until(async () => expect((await alertmanager.calls()).ended).toBeGreaterThan(ended + 2));
  }
  const events = async (kind) =>
    (await controller.http("GET", `/v1/fleets/shop/events?kind=${kind}`)).body.events;

  await fire({ queue: "mail" });
  await fleet.reaches("workers", {
    ...steadyAt(4),
    requests: [{ rule: expect.stringContaining("backlog"), actor: "alertmanager" }],
  });
  const [{ id }] = (await fleet.status("workers")).requests;
  const held = { ...steadyAt(4), requests: [{ id }] };
  await repeats();
  expect(await fleet.status("workers")).toMatchObject(held);

  await fire({ queue: "images" });
  await repeats();
  expect(await fleet.status("workers")).toMatchObject(held);
  await resolve({ queue: "mail" });
  await repeats();
  expect(await fleet.status("workers")).toMatchObject(held);

  await resolve({ queue: "images" });
  await fleet.reaches("workers", { ...steadyAt(1), requests: [] });
  expect(simulated.servers()).toHaveLength(2);
  expect(await events("request,cancelled")).toMatchObject([
    { kind: "request", actor: "alertmanager" },
    { kind: "cancelled", actor: "alertmanager" },
  ]);
  expect(await alertmanager.calls()).toMatchObject({ failed: 0 });

  // A label can name any pool, but the token reaches only its own.
  await fire({ tidescale_pool: "db" });
  await until(async () => expect((await alertmanager.calls()).failed).toBeGreaterThan(0));
  expect(await fleet.status("db")).toMatchObject({ ...steadyAt(1), requests: [] });
});
