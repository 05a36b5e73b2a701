import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { SimulatedCloud } from "../../src/simulator/cloud.ts";
import { listen, runCli, startController, until } from "../support/controller.ts";
import { auto, fleetOn, serversOf } from "./fleets.ts";

const simulated = new SimulatedCloud({ bootMs: 100 });
let cloud: Awaited<ReturnType<typeof listen>>;
let controller: Awaited<ReturnType<typeof startController>>;

beforeAll(async () => {
  cloud = await listen(simulated.fetch);
  controller = await startController();
});

afterAll(async () => {
  await controller.stop();
  cloud.close();
});

const cli = (words) => controller.cli(...words.split(" "));
const json = async (words) => JSON.parse((await cli(`${words} --json`)).stdout);
const pool = (hostname, scale, more = {}) => ({
  hostname,
  provider: "hetzner",
  plan: "cx23",
  scale,
  ...more,
});
const containing = (text) => expect.stringContaining(text);

function write(name, pools, settings = {}) {
  writeFileSync(
    join(controller.folder, `${name}.json`),
    JSON.stringify(fleetOn(cloud.url, name, pools, settings), null, 2),
  );
  return `${name}.json`;
}

describe.concurrent("against a running controller", () => {
  test("apply shows the change, needs a yes, and names the servers that would go", async () => {
    const file = write("plan", [pool("planned", { default: auto(2) })]);
    expect(await cli(`apply ${file} --dry-run`)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/planned +added +0 +2 +create 2/),
    });
    expect(await cli(`apply ${file}`)).toMatchObject({ code: 2, stderr: containing("--yes") });
    expect(await controller.http("GET", "/v1/fleets/plan")).toMatchObject({ status: 404 });

    expect(await cli(`apply ${file} --yes --wait`)).toMatchObject({
      code: 0,
      stderr: containing("2 ready of 2 wanted"),
    });
    const names = serversOf(simulated, "plan").map(({ name }) => name);
    write("plan", [pool("planned", { default: auto(0) })]);
    const [change] = (await json(`apply ${file} --dry-run`)).pools;
    expect({ ...change, remove: change.remove.sort() }).toMatchObject({
      keys: ["scale.default"],
      remove: names.sort(),
    });

    write("plan", []);
    expect(await cli(`apply ${file} --yes`)).toMatchObject({
      code: 1,
      stderr: containing("--dropped remove"),
    });
    expect(await cli(`apply ${file} --yes --wait --dropped remove`)).toMatchObject({ code: 0 });
    expect(serversOf(simulated, "plan")).toEqual([]);
    expect((await cli("events planned")).stdout).toContain("the pool is forgotten");
  });

  test("a bad file changes nothing and names each cause", async () => {
    const file = write("bad", [pool("kept", { default: auto(1) })]);
    await cli(`apply ${file} --yes`);
    write("bad", [
      pool("kept", { default: auto("many"), up: auto(3, { from: "8", to: "18:00" }) }, { zoen: "fsn1" }),
    ]);
    const { code, stderr } = await cli(`apply ${file} --yes`);
    expect(code).toBe(2);
    expect(stderr.match(/^bad\.json:\d+: \S+/gm).map((line) => line.split(" ")[1])).toEqual([
      "servers[0].scale.default.def:",
      "servers[0].scale.up.from:",
      "servers[0].zoen:",
    ]);
    expect(await json("status bad")).toMatchObject({ revision: 1, pools: [{ desired: 1 }] });
  });

  test("scale, extend, cancel and events", async () => {
    const scale = { default: auto(2), up: { name: "launch", def: 6, mode: "ondemand" }, max: { def: 6 } };
    await cli(`apply ${write("asks", [pool("api", scale)])} --yes`);
    expect(await cli("scale api 7")).toMatchObject({ code: 2, stderr: containing("max 6") });
    expect(await cli("scale apo 3")).toMatchObject({ code: 2, stderr: containing('"api"') });

    const made = await json("scale api 4 --for 2h --reason test --wait");
    expect(made).toMatchObject({ desired: 4, status: { ready: 4 } });
    expect(Date.parse(made.until) - Date.parse(made.from)).toBe(2 * 3_600_000);
    const extended = await json("extend asks/api 30 minutes");
    expect(Date.parse(extended.until) - Date.parse(made.until)).toBe(30 * 60_000);

    const less = await json("scale api -1");
    expect(less).toMatchObject({ def: "-1", desired: 3 });
    expect(await cli("cancel api")).toMatchObject({ code: 2, stderr: containing(less.id) });
    expect(await json(`cancel ${made.id}`)).toMatchObject({ desired: 1 });
    expect(await json("scale api launch")).toMatchObject({ desired: 5 });
    expect(await json("cancel api --all --wait")).toMatchObject({ desired: 2, ready: 2, requests: [] });
    expect(serversOf(simulated, "asks")).toHaveLength(2);

    const { events } = await json("events api --limit 1000");
    expect(
      events
        .filter(({ actor }) => actor)
        .map(({ kind }) => kind)
        .join(" "),
    ).toBe("request extended request cancelled request cancelled cancelled");
    expect((await cli("events asks")).stdout).toContain("revision 1 of asks was applied");
  });

  test("approve and reject", async () => {
    const scale = { default: auto(1), up: { def: 2, from: "2020-01-01" } };
    const applied = await cli(`apply ${write("manual", [pool("yes", scale), pool("nay", scale)])} --yes`);
    expect(applied.stdout).toContain("waits for approval");
    const [{ id }] = (await json("status yes")).proposals;
    expect((await cli("status manual")).stdout).toContain(`approve or reject ${id}`);
    expect(await json(`approve ${id} --wait`)).toMatchObject({ desired: 2, ready: 2 });
    expect(await json("reject nay")).toMatchObject({ desired: 1, proposals: [] });
    expect(await cli(`approve ${id}`)).toMatchObject({ code: 2 });
  });

  test("pause holds a pool until resume", async () => {
    await cli(`apply ${write("held", [pool("still", { default: auto(1), max: { def: 3 } })])} --yes --wait`);
    expect(await json("pause still --for 1h")).toMatchObject({ state: "paused" });
    expect(await cli("scale still 3 --wait")).toMatchObject({ code: 1, stderr: containing("paused") });
    expect(serversOf(simulated, "held")).toHaveLength(1);
    expect(await json("resume still --wait")).toMatchObject({ state: "steady", ready: 3 });
  });

  test("runset gives the defaults for output and waiting, and flags overrule it", async () => {
    const runset = { output_format: "yaml", wait: true };
    const file = write("runset", [pool("ruled", { default: auto(1), max: { def: 3 } })], { runset });
    expect(parse((await cli(`apply ${file} --yes`)).stdout)).toMatchObject({
      revision: 1,
      status: [{ ready: 1 }],
    });
    expect(parse((await cli("scale ruled 2")).stdout)).toMatchObject({ status: { ready: 2 } });
    expect(await json("scale ruled 3 --no-wait")).not.toHaveProperty("status");
    expect((await cli("status ruled --output human")).stdout).toMatch(/^runset\/ruled +\d ready of 3 wanted/);
  });

  test("a wait ends with the cause when the cloud refuses for good", async () => {
    const file = write("typo", [pool("wrong", { default: auto(1) }, { plan: "cx99" })]);
    expect(await cli(`apply ${file} --yes --wait`)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/stuck.*invalid_input/),
    });
    await until(async () => expect((await cli("status typo")).stdout).toContain("cannot create servers"));
  });

  test("a pool's name alone is refused where two fleets have it", async () => {
    for (const name of ["east", "west"])
      await cli(`apply ${write(name, [pool("twin", { default: auto(0) })])} --yes`);
    expect(await cli("scale twin 0")).toMatchObject({ code: 2, stderr: containing("east/twin, west/twin") });
    expect(await json("status west/twin")).toMatchObject({ fleet: "west", pool: "twin" });
  });

  test("a missing or wrong token, and a controller that is not there, each say so", async () => {
    const status = (env) => runCli(["status"], { env: { ...controller.env, ...env } });
    expect(await status({ TIDESCALE_TOKEN: "" })).toMatchObject({
      code: 2,
      stderr: containing("TIDESCALE_TOKEN"),
    });
    expect(await status({ TIDESCALE_TOKEN: "wrong" })).toMatchObject({
      code: 1,
      stderr: containing("not valid"),
    });
    const closed = await listen(() => new Response("a web page"));
    expect(await status({ TIDESCALE_URL: closed.url })).toMatchObject({
      code: 1,
      stderr: containing("not as a tidescale"),
    });
    closed.close();
    expect(await status({ TIDESCALE_URL: closed.url })).toMatchObject({
      code: 1,
      stderr: containing("cannot reach"),
    });
  });
});
