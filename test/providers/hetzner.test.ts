import { describe, expect, test } from "vitest";
import { adapterOn, BOOT_MS, POOL_LABELS, succeeded } from "./harness.ts";

const hetzner = (options = {}) => adapterOn("hetzner", options);
const refusal = (status, code, headers = {}) =>
  Response.json({ error: { code, message: "no", details: null } }, { status, headers });

describe("create", () => {
  test("asks for the name, plan, location, image, keys and labels", async () => {
    const { made } = hetzner();
    const labels = { "example.com/team": "shop" };
    const spec = { plan: "cpx22", zone: "hel1", image: "ubuntu-24.04", sshKeys: ["ops", "3002"], labels };
    expect(await made(spec)).toMatchObject({
      name: "web-n1",
      type: "cpx22",
      zone: "hel1",
      image: "ubuntu-24.04",
      labels,
      launch: { sshKeys: ["ops", "deploy"] },
    });
  });

  test.each([
    [{ network: "backend", firewalls: ["web", "ssh"] }, 3],
    [{ network: "4001", firewalls: ["5001", "ssh"] }, 1],
    [{ network: "4001", firewalls: ["5001", "5002"] }, 0],
  ])("%j takes %i look-ups", async (spec, lookUps) => {
    const { made, requests } = hetzner();
    const { launch } = await made({ image: "debian-12", ...spec });
    expect(launch).toMatchObject({ networks: [4001], firewalls: [5001, 5002] });
    expect(requests).toHaveLength(lookUps + 1);
  });

  test("a firewall given by name and by id is applied once", async () => {
    expect((await hetzner().made({ firewalls: ["web", "5001"] })).launch.firewalls).toEqual([5001]);
  });

  test.each([
    [{}, { publicIpv4: true, publicIpv6: false }],
    [
      { publicIpv4: false, publicIpv6: true },
      { publicIpv4: false, publicIpv6: true },
    ],
  ])("public addresses for %j", async (spec, launch) => {
    expect(await hetzner().made(spec)).toMatchObject({ launch });
  });

  test("a refusal names the field and its cause", async () => {
    const { provider, launchOf } = hetzner();
    expect(await provider.create(await launchOf({ sshKeys: ["lost"] }))).toMatchObject({
      kind: "invalid",
      message: expect.stringContaining("ssh_keys: 'lost' not found"),
    });
  });

  test.each([
    ["whole", "ok", (text) => text],
    ["cut short", "unknown", (text) => text.slice(0, -1)],
    ["of another shape", "unknown", (text) => text.replace('"status"', '"state"')],
  ])("the root password of an answer that is %s is in no outcome", async (_, kind, change) => {
    const { provider, launchOf, rewrite } = hetzner();
    const launch = await launchOf();
    let sent = "";
    rewrite((text) => {
      sent = change(text);
      return sent;
    });
    const outcome = await provider.create(launch);
    expect(outcome.kind).toBe(kind);
    expect(sent).toContain("simulated-root-password");
    expect(JSON.stringify(outcome)).not.toContain("password");
  });
});

describe("image look-up", () => {
  test.each([
    [{ imageQuery: { name: "debian-12" } }, "1001"],
    [{ imageQuery: { name: "debian-12" }, plan: "cax11" }, "1002"],
    [{ imageQuery: { name: "debian-13", arch: "arm64" } }, "1004"],
    [{ imageQuery: { label: "role=web" } }, "2002"],
  ])("%j is image %s", async (spec, id) => {
    expect(await hetzner().lookUp(spec)).toMatchObject([{ kind: "ok", value: { id } }]);
  });

  test("a snapshot for another architecture is not found", async () => {
    expect(await hetzner().lookUp({ plan: "cax11", imageQuery: { label: "role=web" } })).toMatchObject([
      { kind: "invalid", message: expect.stringMatching(/role=web.*arm/) },
    ]);
  });

  test("a server boots the snapshot that was found, or the one given by id", async () => {
    const { made } = hetzner();
    expect((await made({ imageQuery: { label: "role=web" } })).image).toBe("2002");
    expect((await made({ image: "2001" })).image).toBe("2001");
  });
});

describe("actions", () => {
  test("a create gives both of its actions, which end well", async () => {
    const { provider, create, wait } = hetzner();
    const [{ actions }] = await create();
    expect(await succeeded(provider.actions(actions))).toEqual(actions.map((id) => ({ id, done: false })));
    wait(BOOT_MS);
    expect(await succeeded(provider.actions(actions))).toEqual(actions.map((id) => ({ id, done: true })));
    expect(actions).toHaveLength(2);
  });

  test("an accepted create can still fail", async () => {
    const { provider, create, wait } = hetzner({ boot: "fails" });
    const [{ actions }] = await create();
    wait(BOOT_MS);
    const errors = (await succeeded(provider.actions(actions))).map(({ error }) => error);
    expect(errors).toEqual([undefined, "action_failed: the server did not start"]);
  });

  test("of those that have already ended, a create gives only the failed", async () => {
    expect((await hetzner({ bootMs: 0 }).create())[0].actions).toEqual([]);
    expect((await hetzner({ bootMs: 0, boot: "fails" }).create())[0].actions).toHaveLength(1);
  });

  test("a delete whose action has failed is no success", async () => {
    const { provider, intercept } = hetzner();
    const error = { code: "action_failed", message: "Action failed" };
    intercept(() => Response.json({ action: { id: 1, status: "error", error } }));
    expect(await provider.remove(["1"])).toMatchObject({
      kind: "unknown",
      message: "action_failed: Action failed",
    });
  });
});

describe("list", () => {
  test("shows delete protection", async () => {
    const { cloud, provider } = hetzner();
    cloud.add({ cloud: "hetzner", labels: POOL_LABELS, protected: true });
    expect((await succeeded(provider.list(POOL_LABELS))).servers).toMatchObject([{ protected: true }]);
  });

  test("the total shows that a deletion has shifted the pages", async () => {
    const { cloud, provider } = hetzner();
    const servers = Array.from({ length: 51 }, () => cloud.add({ cloud: "hetzner", labels: POOL_LABELS }));
    const first = await succeeded(provider.list(POOL_LABELS));
    cloud.destroy(servers[0].id);
    expect(first.total).toBe(51);
    expect(await succeeded(provider.list(POOL_LABELS, first.next))).toEqual({ servers: [], total: 50 });
  });

  test.each([
    ["migrating", "running"],
    ["stopping", "stopped"],
    ["rebuilding", "starting"],
    ["a-status-of-the-future", "starting"],
  ])("%s reads as %s", async (theirs, ours) => {
    const { provider, create, rewrite } = hetzner();
    await create();
    rewrite((text) => text.replace("initializing", theirs));
    expect((await succeeded(provider.list(POOL_LABELS))).servers).toMatchObject([{ status: ours }]);
  });
});

describe("rate headers", () => {
  test("successes, refusals and throttles all say what is left", async () => {
    const { cloud, provider, lookUp } = hetzner();
    cloud.setHetznerBudget(3);
    expect(await provider.list(POOL_LABELS)).toMatchObject({ kind: "ok", remaining: 2 });
    expect(await lookUp({ imageQuery: { name: "plan9" } })).toMatchObject([
      { kind: "invalid", remaining: 1 },
    ]);
    expect(await provider.remove(["42"])).toMatchObject({ kind: "ok", remaining: 0 });
    expect(await provider.list(POOL_LABELS)).toMatchObject({ kind: "throttled", remaining: 0 });
  });

  test("a missing header is not a budget of zero", async () => {
    const { provider, intercept } = hetzner();
    intercept(async (request, pass) => new Response((await pass(request)).body));
    expect(await provider.list(POOL_LABELS)).toMatchObject({ kind: "ok", remaining: undefined });
  });
});

describe("errors", () => {
  test.each([
    [401, "token_readonly", "denied"],
    [403, "maintenance", "unknown"],
    [409, "conflict", "unknown"],
    [409, "uniqueness_error", "unknown"],
    [410, "deprecated_api_endpoint", "invalid"],
    [422, "placement_error", "no-capacity"],
    [422, "service_error", "unknown"],
    [423, "locked", "unknown"],
    [504, "timeout", "unknown"],
    [422, "a_code_of_the_future", "invalid"],
    [404, "not_found", "invalid"],
  ])("%i %s on a create is %s", async (status, code, kind) => {
    const { provider, launchOf, intercept } = hetzner();
    const launch = await launchOf();
    intercept(() => refusal(status, code));
    expect(await provider.create(launch)).toMatchObject({ kind, message: `${code}: no` });
  });

  test("the message carries the correlation id, for Hetzner's support", async () => {
    const { provider, intercept } = hetzner();
    intercept(() => refusal(500, "server_error", { "X-Correlation-Id": "c0ffee" }));
    expect((await provider.list(POOL_LABELS)).message).toBe("server_error: no (correlation id c0ffee)");
  });

  test("a token that cannot be sent is denied, and not repeated", async () => {
    const { provider, requests } = hetzner({ secrets: { HCLOUD_TOKEN: "first-half\nsecond-half" } });
    const outcome = await provider.list(POOL_LABELS);
    expect(outcome.kind).toBe("denied");
    expect(outcome.message).not.toContain("half");
    expect(requests).toEqual([]);
  });
});
