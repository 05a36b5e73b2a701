import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SimulatedCloud } from "../../src/simulator/cloud.ts";
import { CLOUD_SECRETS, listen, runCli, startController, until } from "../support/controller.ts";
import { auto, fleetOn } from "./fleets.ts";

const containing = (text) => expect.stringContaining(text);
const pool = (hostname, count, keys = {}) => ({
  hostname,
  provider: "hetzner",
  plan: "cx23",
  scale: { default: auto(count), max: { def: 9 } },
  ...keys,
});

async function world() {
  const simulated = new SimulatedCloud({ bootMs: 100 });
  const cloud = await listen(simulated.fetch);
  onTestFinished(cloud.close);
  async function start(secrets = CLOUD_SECRETS) {
    const controller = await startController(secrets);
    onTestFinished(() => controller.stop());
    /** Gives standard output, and fails unless the command succeeds. */
    const run = async (words) => {
      const { code, stdout, stderr } = await controller.cli(...words.split(" "));
      expect(code, stderr).toBe(0);
      return stdout;
    };
    const write = (pools) =>
      writeFileSync(join(controller.folder, "fleet.json"), JSON.stringify(fleetOn(cloud.url, "shop", pools)));
    const apply = (pools) => write(pools) ?? run("apply fleet.json --yes --wait");
    return { ...controller, run, write, apply };
  }
  return { simulated, start, ids: () => simulated.servers().map(({ id }) => id) };
}

test("a CI job's token scales one pool and nothing else, until it is revoked", async () => {
  const { start } = await world();
  const { run, apply, url, folder, log } = await start();
  await apply([pool("runners", 0), pool("db", 1)]);
  const token = (await run("token create ci --role operator --scope runners --for 30d")).trim();
  const asCi = (words) =>
    runCli(words.split(" "), { cwd: folder, env: { TIDESCALE_URL: url, TIDESCALE_TOKEN: token } });

  expect(await asCi("scale runners 2 --wait")).toMatchObject({ code: 0 });
  expect(await asCi("scale shop/db 0")).toMatchObject({ code: 2, stderr: containing('no pool "shop/db"') });
  for (const words of ["pause shop", "apply fleet.json --yes", "token list", "export"])
    expect(await asCi(words)).toMatchObject({ code: 1, stderr: containing("the token ci") });
  expect(await run("events --actor ci")).toMatch(/^[^\n]*shop\/runners +request .*\(by ci\)\n$/);
  expect(await run("token list")).toMatch(/ci +\w{16} +operator +shop\/runners +active/);

  await run(`token revoke ${token}`);
  expect(await asCi("status")).toMatchObject({ code: 1, stderr: containing("was revoked") });
  const entries = log.slice(1).map((line) => JSON.parse(line));
  for (const entry of entries)
    expect(Object.keys(entry)).toEqual(expect.arrayContaining(["at", "level", "message"]));
  expect(entries.filter(({ kind }) => kind === "token")).toHaveLength(2);
  expect(log.join()).not.toContain(token);
});

test("a first week: doctor, observe, adopt, go live, roll back", async () => {
  const { simulated, start, ids } = await world();
  const { run, cli, write, apply } = await start();
  for (const name of ["old-1", "old-2", "old-3"])
    simulated.add({ cloud: "hetzner", name, labels: { role: "web" } });
  const before = ids();
  write([pool("web", 2, { plan: "cx32x" })]);
  expect(await cli("doctor", "--file", "fleet.json")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/failed +type +cx32x/),
  });
  await apply([pool("web", 2, { observe_only: true })]);
  await run("doctor");

  expect(await cli("adopt", "web", "--label", "role=web")).toMatchObject({
    code: 2,
    stdout: containing("would then remove 1: old-"),
    stderr: containing("--yes"),
  });
  await run("adopt web --label role=web --yes");
  expect(await run("status")).toMatch(/observing.*would +shop\/web: remove 1: old-/s);
  expect(simulated.servers().map(({ labels }) => labels)).toEqual(Array(3).fill({ role: "web" }));

  await apply([pool("web", 3)]);
  expect(ids()).toEqual(before);
  await apply([pool("web", 4)]);
  await run("pause shop --reason incident");
  expect(await run("rollback --yes")).toContain(
    "Rolled back to the file of revision 2: shop is at revision 4",
  );
  expect(await run("resume web")).toContain("stays paused with its whole fleet");
  expect(ids()).toHaveLength(4);
  await run("resume shop --wait");
  expect(ids()).toHaveLength(3);
  expect(await run("revisions")).toMatch(/\n4 .* admin +in force\n$/);
  expect(await run("revisions --show 1")).toContain("observe_only");
});

test("a controller is restored from an export, or without one by adopting", async () => {
  const { start, ids } = await world();
  const first = await start();
  await first.apply([pool("web", 1), pool("jobs", 1, { provider: "aws", plan: "t3.small" })]);
  await first.run("scale web 2 --wait");
  const token = (await first.run("token create grafana")).trim();
  const path = join(first.folder, "backup.json");
  await first.run(`export ${path}`);
  expect(await first.cli("export", path)).toMatchObject({ code: 2, stderr: containing("--force") });
  const saved = readFileSync(path, "utf8");
  expect(statSync(path).mode & 0o077).toBe(0);
  for (const secret of [token, first.token, ...Object.values(CLOUD_SECRETS)])
    expect(saved).not.toContain(secret);
  const before = ids();
  await first.kill();

  const second = await start();
  expect(await runCli(["import", "-"], { env: second.env, input: saved.slice(0, -200) })).toMatchObject({
    code: 2,
    stderr: containing("cut short"),
  });
  const edited = saved.replace('"role":"viewer"', '"role":"admin"');
  expect(await runCli(["import", "-"], { env: second.env, input: edited })).toMatchObject({
    code: 2,
    stderr: containing("checksum"),
  });
  // As an editor on Windows would save it.
  writeFileSync(path, `\uFEFF${JSON.stringify(JSON.parse(saved), null, 2).replaceAll("\n", "\r\n")}`);
  expect(await second.run(`import ${path}`)).toContain("Restored shop at revision 1, paused");
  await second.run("resume shop/ --wait");
  const { stdout } = await runCli(["status", "web", "--json"], {
    env: { ...second.env, TIDESCALE_TOKEN: token },
  });
  expect(JSON.parse(stdout)).toMatchObject({ state: "steady", ready: 2, requests: [{ def: "2" }] });
  await second.kill();

  const third = await start();
  third.write([pool("web", 2), pool("jobs", 1, { provider: "aws", plan: "t3.small" })]);
  expect(await third.cli("apply", "fleet.json", "--yes", "--wait")).toMatchObject({
    code: 1,
    stderr: containing("tidescale adopt"),
  });
  expect(await third.run("adopt --yes --wait")).toContain("Adopted 3 servers");
  expect(ids()).toEqual(before);
});

test("a fleet is told from a pool of the same name by a slash", async () => {
  const { run, cli, apply } = await (await world()).start();
  await apply([pool("shop", 0), pool("web", 0)]);
  expect(await run("pause shop")).toContain("Paused shop/shop.");
  expect(await run("pause shop/ --for 1h")).toContain("Paused every pool of shop.");
  expect(await run("status shop/")).toMatch(
    /paused +shop: by admin, for 1h more\npaused +shop\/shop: by admin, until resumed/,
  );
  expect((await run("events shop/ --kind paused,applied")).trim().split("\n")).toHaveLength(3);
  expect(await cli("events", "--kind", "remvoed")).toMatchObject({
    code: 2,
    stderr: containing('did you mean "removed"'),
  });
  expect(await cli("token", "create", "ci", "--scope", "shop")).toMatchObject({
    code: 2,
    stderr: containing("shop/, shop/shop"),
  });
});

test("serve beats the heartbeat", async () => {
  const beats = [];
  const monitor = await listen(({ url }) => beats.push(new URL(url).pathname) && new Response("ok"));
  onTestFinished(monitor.close);
  await (await world()).start({ TIDESCALE_HEARTBEAT_URL: `${monitor.url}/ping/abc` });
  await until(() => expect(beats).toEqual(["/ping/abc"]));
});

test("a controller set to observe creates nothing", async () => {
  const { start, ids } = await world();
  const { apply, run } = await start({ ...CLOUD_SECRETS, TIDESCALE_OBSERVE_ONLY: "1" });
  await apply([pool("web", 2)]);
  await until(async () => expect(await run("events")).toContain("would create 2"));
  expect(ids()).toEqual([]);
});

test.each([
  [{ TIDESCALE_ADMIN_TOKEN: "hunter2" }, "fewer than 24 characters"],
  [{ TIDESCALE_HEARTBEAT_URL: "hunter2" }, "must be an http or https URL"],
  [{ TIDESCALE_OBSERVE_ONLY: "maybe" }, "must be true or false"],
])("serve does not start with %j", async (env, cause) => {
  const { code, stderr } = await runCli(["serve", "--port", "0", "--state", "/dev/null/never"], { env });
  expect([code, stderr, stderr]).toEqual([2, containing(cause), expect.not.stringContaining("hunter2")]);
});
