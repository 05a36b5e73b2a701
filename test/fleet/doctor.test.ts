import { describe, expect, test } from "vitest";
import { DoctorReport } from "../../src/fleet/doctor-report.ts";
import { SECOND } from "../../src/time/units.ts";
import { CLOUDS, fleetOf, PROVIDERS, poolOn } from "../support/fleet-files.ts";
import { Rig, SECRETS } from "../support/rig.ts";

const sound = (cloud, keys = {}, count = 0) => poolOn(cloud, count, { ssh_key_name: "ops", ...keys });
const many = (length, poolAt) =>
  Array.from({ length }, (_, index) => ({ ...poolAt(index), hostname: `web-${index}` }));
const findings = ({ checks }) => checks.filter(({ status }) => status !== "ok");
/** Opening an empty database writes the version of its schema. */
const storedBy = (rig) => rig.host.written.filter((row) => !/^\d*$/.test(row));
const READ_ONLY = { readOnlyToken: true, deniedActions: ["RunInstances"] };

/** Runs the command, and moves the clock until it has answered. */
async function run(rig, { file, pool } = {}) {
  let result = null;
  const bytes = file && new TextEncoder().encode(JSON.stringify(file));
  const running = rig.host.run("doctor", { fleet: "shop", pool, file: bytes }).finally(() => {
    result = running;
  });
  while (!result) await rig.wait(SECOND / 10);
  return result;
}

async function doctor(rig, input?) {
  const result = await run(rig, input);
  expect(result.detail).toBeUndefined();
  return DoctorReport.parse(result.answer);
}

describe.each(CLOUDS)("on %s", (cloud) => {
  test("a sound fleet passes, and nothing is created, changed or stored", async () => {
    const rig = await Rig.running(sound(cloud, {}, 2));
    const [servers, writes] = [rig.cloud.servers(), rig.host.writes];

    const report = await doctor(rig);

    expect(report).toMatchObject({ fleet: "shop", ok: true });
    expect(findings(report)).toEqual([]);
    expect(report.checks[0]).toMatchObject({ provider: cloud, check: "credentials", pools: ["web"] });
    expect(rig.cloud.servers()).toEqual(servers);
    expect(rig.network.changes()).toEqual([]);
    expect(rig.host.writes).toBe(writes);
  });

  test("a file is checked without being applied", async () => {
    const rig = new Rig();
    const report = await doctor(rig, { file: fleetOf(sound(cloud, { ssh_key_name: "opps" }, 3)) });

    expect(report.ok).toBe(false);
    expect(findings(report)[0]).toMatchObject({ check: "ssh-key", subject: "opps", status: "failed" });
    expect(storedBy(rig)).toEqual([]);
    expect(rig.host.alarmAt).toBe(Infinity);
    expect(await rig.controller.fleets.names()).toEqual([]);
    expect(rig.cloud.servers()).toEqual([]);
  });

  test("1,000 equal pools cost the same calls as one", async () => {
    const callsFor = async (count) => {
      const rig = new Rig();
      const report = await doctor(rig, { file: fleetOf(many(count, () => sound(cloud))) });
      expect(report.checks.map(({ pools }) => pools.length)).toEqual(report.checks.map(() => count));
      return rig.cloud.calls.map(({ operation }) => operation);
    };
    expect(await callsFor(1000)).toEqual(await callsFor(1));
  });

  test.each([
    ["refused", { hetznerToken: "another", awsAccessKeyId: "another" }, {}, "failed", /^set (HCLOUD|AWS)/],
    ["lost on the way", {}, { lose: "request" }, "failed", /endpoint.*connection reset/],
    ["never answered", {}, { backMs: Infinity }, "failed", /no answer within 20s/],
    ["throttled", {}, { refuse: "throttled" }, "unchecked", /^could not check/],
  ])("credentials that are %s end that provider's checks", async (_, conditions, fate, status, message) => {
    const rig = new Rig(conditions);
    rig.network.fail("check", fate);
    const { checks } = await doctor(rig, { file: fleetOf(sound(cloud)) });
    expect(checks).toMatchObject([{ check: "credentials", status, message: expect.stringMatching(message) }]);
    expect(checks[0].message).toContain("other checks were skipped");
    expect(rig.network.calls).toHaveLength(1);
    expect(storedBy(rig)).toEqual([]);
  });

  test("a missing secret is named, and no call is made", async () => {
    const rig = new Rig();
    rig.secrets = {};
    const { checks } = await doctor(rig, { file: fleetOf(sound(cloud)) });
    expect(checks).toMatchObject([{ status: "failed", message: expect.stringContaining("has no secret") }]);
    expect(rig.network.calls).toEqual([]);
  });

  test("a credential that may not write fails a pool, and only warns one that is observed", async () => {
    const observed = sound(cloud, { hostname: "seen", observe_only: true });
    const report = await doctor(new Rig(READ_ONLY), { file: fleetOf([observed, sound(cloud)]) });
    expect(findings(report)).toMatchObject([
      { status: "warning", pools: ["seen"] },
      { status: "failed", pools: ["web"] },
    ]);
    expect((await doctor(new Rig(READ_ONLY), { file: fleetOf(observed) })).ok).toBe(true);
  });

  test("an outage after the credentials leaves checks unchecked, and fails none", async () => {
    const rig = new Rig();
    rig.network.fateOf = ({ input }) => (input.name === "credentials" ? {} : { refuse: "unavailable" });
    const report = await doctor(rig, { file: fleetOf(sound(cloud)) });
    expect(report.ok).toBe(true);
    expect(new Set(report.checks.slice(1).map(({ status }) => status))).toEqual(new Set(["unchecked"]));
  });

  test("calls are bounded, and what is left over says so", async () => {
    const rig = new Rig();
    const file = fleetOf(many(200, (index) => sound(cloud, { ssh_key_name: `key-${index}` })));
    const report = await doctor(rig, { file });
    expect(rig.cloud.calls).toHaveLength(50);
    expect(report.checks.filter(({ check }) => check === "ssh-key")).toHaveLength(200);
    expect(report.checks.at(-1)).toMatchObject({ status: "unchecked" });
    expect(JSON.stringify(report)).toContain("name one pool");
  });

  test.each([
    [1, 1],
    [50, 3],
  ])("a concurrency of %i has %i calls in flight", async (concurrency, most) => {
    const rig = new Rig();
    const providers = { [cloud]: { ...PROVIDERS[cloud], concurrency } };
    await doctor(rig, { file: fleetOf(sound(cloud), { providers }) });
    const starts = Object.values(Object.groupBy(rig.network.calls, ({ at }) => at));
    expect(Math.max(...starts.map(({ length }) => length))).toBe(most);
  });
});

test("one provider's broken credentials hide nothing of another's", async () => {
  const rig = new Rig({ hetznerToken: "another" });
  const report = await doctor(rig, {
    file: fleetOf(CLOUDS.map((cloud) => sound(cloud, { hostname: cloud }))),
  });
  expect(findings(report)).toMatchObject([{ provider: "hetzner", check: "credentials" }]);
  expect(report.checks).toContainEqual(expect.objectContaining({ check: "launch", status: "ok" }));
});

test("dry launches keep within EC2's small budget for launches", async () => {
  const rig = new Rig();
  const report = await doctor(rig, {
    file: fleetOf(many(12, (index) => sound("ec2", { labels: { n: `${index}` } }))),
  });
  expect(findings(report)).toEqual([]);
  expect(rig.cloud.calls.filter(({ operation }) => operation === "RunInstances")).toMatchObject(
    Array(12).fill({ status: 412 }),
  );
});

test("no secret and no control character gets out through a cloud's words", async () => {
  const rig = new Rig();
  const words = `\u001b[2J${SECRETS.HCLOUD_TOKEN}\n`;
  const answers = {
    "ssh-key": () => Response.json({ ssh_keys: [{ id: 1, name: words }] }),
    type: () => Response.json({ error: { code: "forbidden", message: words } }, { status: 403 }),
  };
  rig.network.fateOf = ({ input }) => ({ refuse: answers[input.name] });
  const messages = findings(await doctor(rig, { file: fleetOf(sound("hetzner")) })).map(
    ({ message }) => message,
  );
  expect(messages).toEqual(Array(2).fill(expect.stringContaining("[secret]")));
  expect(messages.join()).not.toMatch(new RegExp(`\\p{Cc}|${SECRETS.HCLOUD_TOKEN}`, "u"));
});

test("a file that names another secret is checked with that secret", async () => {
  const rig = await Rig.running(sound("ec2"));
  const providers = { ec2: { ...PROVIDERS.ec2, secret_key_secret: "NEW_SECRET" } };
  const { checks } = await doctor(rig, { file: fleetOf(sound("ec2"), { providers }) });
  expect(checks).toMatchObject([{ message: expect.stringContaining("has no secret NEW_SECRET") }]);
});

test("a named pool is checked alone", async () => {
  const rig = await Rig.running([sound("hetzner"), sound("ec2", { hostname: "db", plan: "t3.mikro" })]);
  expect((await doctor(rig)).ok).toBe(false);
  expect((await doctor(rig, { pool: "web" })).ok).toBe(true);
});

test.each([
  [{ pool: "wep" }, "not-found", 'did you mean "web"'],
  [{ file: fleetOf(sound("hetzner", { hostname: "db" })), pool: "web" }, "not-found", "has no pool"],
  [{ file: fleetOf(sound("hetzner", { provider: "none" })) }, "invalid", "the fleet file is not valid"],
  [{ file: fleetOf(sound("hetzner"), { main_name: "other" }) }, "invalid", "main_name"],
])("bad input is refused before any call: %#", async (input, kind, detail) => {
  const rig = await Rig.running(sound("hetzner"));
  expect(await run(rig, input)).toMatchObject({ ok: false, kind, detail: expect.stringContaining(detail) });
  expect(rig.network.sent("check")).toEqual([]);
});

test("without a file, a fleet that was never applied is not found", async () => {
  expect(await run(new Rig())).toMatchObject({ ok: false, kind: "not-found" });
});
