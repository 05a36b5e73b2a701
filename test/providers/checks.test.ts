import { describe, expect, test } from "vitest";
import { dryLaunchInput } from "../../src/providers/ec2/dry-runs.ts";
import { ec2Catalogue } from "../../src/simulator/cloud.ts";
import { errorAnswer, faultKinds } from "../../src/simulator/faults.ts";
import { adapterOn, POOL_LABELS, START } from "./harness.ts";

const FULL = {
  hetzner: { zone: "fsn1", sshKeys: ["ops", "3002"], network: "backend", firewalls: ["web", "5002"] },
  ec2: {
    zone: "eu-central-1a",
    sshKeys: ["ops"],
    network: "private-a",
    firewalls: ["web", "sg-00000000000000002"],
    instanceProfile: "app",
  },
};

const notOk = (results) =>
  Object.fromEntries(Object.entries(results).filter(([, text]) => !text.startsWith("ok")));
const matching = (patterns) =>
  Object.fromEntries(Object.entries(patterns).map(([key, pattern]) => [key, expect.stringMatching(pattern)]));

/** Every check that a full spec leads to, as it was asked. */
async function checksOn(kind) {
  const adapter = adapterOn(kind);
  const asked = [];
  const check = adapter.provider.check.bind(adapter.provider);
  adapter.provider.check = (one, now) => {
    asked.push(one);
    return check(one, now);
  };
  const results = await adapter.examine(FULL[kind]);
  return { ...adapter, asked, results, check };
}

describe.each(["hetzner", "ec2"])("%s", (kind) => {
  test("a sound spec passes, with one call for each check, and nothing is made", async () => {
    const { cloud, requests, asked, results } = await checksOn(kind);
    expect(notOk(results)).toEqual({});
    expect(requests).toHaveLength(asked.length);
    expect(asked).toHaveLength(Object.keys(results).length);
    expect(cloud.servers()).toEqual([]);
  });

  test("checks are plain data", async () => {
    const { asked, check } = await checksOn(kind);
    for (const one of asked)
      expect(await check(JSON.parse(JSON.stringify(one)), START)).toMatchObject({ value: { status: "ok" } });
  });

  test.each([
    ...faultKinds.map((fault) => [fault, () => errorAnswer(kind, fault)]),
    ["a broken connection", () => Promise.reject(new Error("connection reset"))],
    ["a sign-in page", () => new Response("<html></html>")],
    ["an empty answer", () => new Response(kind === "ec2" ? "<Response></Response>" : "{}")],
  ])("on %s a check makes one call, does not throw and does not pass", async (fault, answer) => {
    const { asked, check, requests, intercept } = await checksOn(kind);
    intercept(answer);
    for (const one of asked) {
      requests.length = 0;
      const outcome = await check(one, START);
      expect(requests).toHaveLength(1);
      const provesTheKey = kind === "ec2" && fault === "denied" && one.name === "credentials";
      expect(outcome.value?.status === "ok", one.subject).toBe(provesTheKey);
    }
  });
});

describe("hetzner", () => {
  const examine = async (fields, change = (text) => text, conditions = {}) => {
    const adapter = adapterOn("hetzner", conditions);
    adapter.rewrite(change);
    return notOk(await adapter.examine({ sshKeys: ["ops"], zone: "fsn1", ...fields }));
  };
  const inFsn1 = (change) => (text) => {
    const answer = JSON.parse(text);
    for (const type of answer.server_types ?? [])
      type.locations = type.locations.flatMap((place) => (place.name === "fsn1" ? change(place) : place));
    return JSON.stringify(answer);
  };
  const deprecation = (day) => ({
    announced: "2026-01-01T00:00:00Z",
    unavailable_after: `${day}T00:00:00+00:00`,
  });

  test.each([
    [{ plan: "cx23x" }, "type cx23x", /^failed: there is no server type .*did you mean "cx/],
    [{ zone: "fns1" }, "zone fns1", /^failed: .*did you mean "fsn1"/],
    [{ image: "debain-12" }, "image debain-12", /^failed: .*did you mean "debian-12"/],
    [{ imageQuery: { name: "ubuntu-24.4" } }, "image ubuntu-24.4", /^failed: .*did you mean "ubuntu-24.04"/],
    [{ imageQuery: { label: "role=db" } }, "image role=db", /^failed: there is no available x86 image/],
    [{ image: "42" }, "image 42", /^failed: there is no image/],
    [{ image: "2001", plan: "cax11" }, "image 2001", /^failed: it is built for x86, and the plan needs arm/],
    [{ imageQuery: { name: "debian-12", arch: "arm64" } }, "image debian-12", /^failed: it is built for arm/],
    [{ sshKeys: ["opps"] }, "ssh-key opps", /^failed: .*did you mean "ops"/],
    [{ sshKeys: [] }, "ssh-key none", /^warning: .*root password/],
    [{ network: "4002" }, "network 4002", /^failed: there is no network/],
    [{ firewalls: ["moatmoat"] }, "firewall moatmoat", /^failed: .*choose from ssh, web/],
  ])("%j is one finding", async (fields, key, pattern) => {
    expect(await examine(fields)).toEqual(matching({ [key]: pattern }));
  });

  test.each([
    [{ image: "debian-12", plan: "cax11" }],
    [{ imageQuery: { label: "role=web" } }],
    [{ plan: "101", zone: "1", image: "1001", network: "4001" }],
    [{ zone: undefined }],
  ])("%j passes", async (fields) => expect(await examine(fields)).toEqual({}));

  test.each([
    [() => [], /^failed: not offered in fsn1: .*nbg1, hel1/],
    [
      (place) => ({ ...place, deprecation: deprecation("2027-01-01") }),
      /^failed: withdrawn in fsn1 since 2027-01-01/,
    ],
    [(place) => ({ ...place, deprecation: deprecation("2027-03-01") }), /^warning: deprecated .*2027-03-01/],
    [(place) => ({ ...place, available: false }), /^warning: sold out in fsn1/],
  ])("a type is judged in the pool's location: %#", async (change, pattern) => {
    expect(await examine({}, inFsn1(change))).toEqual(matching({ "type cx23": pattern }));
    expect(await examine({ zone: undefined }, inFsn1(change))).toEqual({});
  });

  test.each([
    ['"status":"available"', '"status":"creating"', /^failed: it is creating/],
    ['"disk_size":5', '"disk_size":80', /^failed: it needs a disk of 80 GB/],
    ['"deprecated":null', '"deprecated":"2026-12-01T00:00:00Z"', /^warning: deprecated/],
    ['"deprecated":null', `"deprecation":${JSON.stringify(deprecation("2027-01-01"))}`, /^failed: withdrawn/],
  ])("an image whose %s is %s", async (from, to, pattern) => {
    expect(await examine({ image: "2001" }, (text) => text.replace(from, to))).toEqual(
      matching({ "image 2001": pattern }),
    );
  });

  test("a network needs a subnet in the location's network zone", async () => {
    const elsewhere = (text) => (text.includes('"subnets"') ? text.replace("eu-central", "us-east") : text);
    expect(await examine({ network: "backend" }, elsewhere)).toEqual(
      matching({ "network backend": /^failed: .*eu-central/ }),
    );
  });

  test("the only call that is no GET names nothing, and carries nothing", async () => {
    const { cloud, requests } = await checksOn("hetzner");
    expect(cloud.calls.filter(({ operation }) => !operation.startsWith("GET "))).toMatchObject([
      { operation: "POST /ssh_keys", status: 422 },
    ]);
    expect(requests.flatMap(({ body }) => body || [])).toEqual(["{}"]);
  });

  test("a failed listing of choices leaves the failure standing", async () => {
    const { examine, intercept } = adapterOn("hetzner");
    intercept((request, pass) =>
      request.url.endsWith("/ssh_keys?per_page=50") ? errorAnswer("hetzner", "unavailable") : pass(request),
    );
    expect(await examine({ sshKeys: ["opps"] })).toMatchObject(
      matching({ "ssh-key opps": /^failed: .*ssh_key_name$/ }),
    );
  });
});

describe("ec2", () => {
  const NOT_TRIED = /^unchecked: not tried/;

  test.each([
    [{ plan: "t3.mikro" }, "type t3.mikro", /did you mean "t3.micro"/],
    [{ zone: "eu-central-1z", network: "private-a" }, "zone eu-central-1z", /did you mean/],
    [{ plan: "r7g.2xlarge", zone: "eu-central-1b" }, "offering r7g.2xlarge", /eu-central-1a, eu-central-1c/],
    [{ plan: "r7g.2xlarge", network: "private-b" }, "offering r7g.2xlarge", /not offered in eu-central-1b/],
    [{ image: "ami-0abc" }, "image ami-0abc", /one region only/],
    [{ image: "web-20260810" }, "image web-20260810", /did you mean "web-20260801"/],
    [{ image: "debian-99" }, "image debian-99", /owner 136693071363/],
    [
      { image: ec2Catalogue.ownImage.id, plan: "t4g.micro" },
      `image ${ec2Catalogue.ownImage.id}`,
      /needs arm64/,
    ],
    [{ sshKeys: ["opps"] }, "ssh-key opps", /did you mean "ops"/],
    [{ network: "privat-a" }, "network privat-a", /did you mean "private-a"/],
    [{ network: "private-*" }, "network private-*", /several subnets/],
    [{ network: "private-b", zone: "eu-central-1a" }, "network private-b", /it is in eu-central-1b/],
    [{ firewalls: ["sg-00000000000000003"] }, "firewall sg-00000000000000003", /did you mean "sg-/],
  ])("%j is one failure, and no launch is tried", async (fields, key, pattern) => {
    const results = notOk(await adapterOn("ec2").examine(fields));
    expect(results).toEqual(matching({ [key]: pattern, [`launch ${fields.plan ?? "t3.micro"}`]: NOT_TRIED }));
    expect(results[key]).toMatch(/^failed/);
  });

  test.each([
    ["<imageState>available", "<imageState>pending", "image debian-12", /^failed: it is pending/],
    [
      /<imageState>/g,
      "<deprecationTime>2026-12-01T00:00:00Z</deprecationTime>$&",
      "image debian-12",
      /^warning/,
    ],
    ["opt-in-not-required", "not-opted-in", "zone eu-central-1a", /^failed: .*opted in/],
    ["<zoneState>available", "<zoneState>impaired", "zone eu-central-1a", /^warning: it is impaired/],
    ["<mapPublic", "<availableIpAddressCount>0</availableIpAddressCount>$&", "network private-a", /^warning/],
    ["</ownerId><vpcId>vpc-0", "</ownerId><vpcId>vpc-f", "firewall web", /^warning: it belongs to vpc-f/],
  ])("an answer with %s changed to %s", async (from, to, key, pattern) => {
    const { examine, rewrite } = adapterOn("ec2");
    rewrite((text) => text.replaceAll(from, to));
    expect((await examine(FULL.ec2))[key]).toMatch(pattern);
  });

  test("what only a launch can tell is told by the dry run", async () => {
    const results = notOk(await adapterOn("ec2").examine({ instanceProfile: "nobody" }));
    expect(results).toEqual(matching({ "launch t3.micro": /^failed: .*iamInstanceProfile/ }));
  });

  test("permissions that only doctor needs leave checks unchecked, and the launch is still tried", async () => {
    const kinds = [
      "InstanceTypes",
      "InstanceTypeOfferings",
      "AvailabilityZones",
      "KeyPairs",
      "Subnets",
      "SecurityGroups",
    ];
    const { examine } = adapterOn("ec2", { deniedActions: kinds.map((kind) => `Describe${kind}`) });
    const results = await examine({
      ...FULL.ec2,
      network: "subnet-0000000000000000a",
      firewalls: ["sg-00000000000000001"],
    });
    expect(Object.values(notOk(results))).toEqual(
      Array(6).fill(expect.stringMatching(/^unchecked: could not check: allow ec2:/)),
    );
    expect(results["launch t3.micro"]).toMatch(/^ok/);
  });

  test.each([
    ["DescribeInstances", "permission ec2:DescribeInstances", "failed"],
    ["DescribeImages", "image debian-12", "failed"],
    ["DescribeSubnets", "network private-a", "failed"],
    ["DescribeSecurityGroups", "firewall web", "failed"],
    ["RunInstances", "launch t3.micro", "failed"],
    ["TerminateInstances", "permission ec2:TerminateInstances", "warning"],
    ["CreateTags", "permission ec2:CreateTags", "warning"],
    ["DeleteTags", "permission ec2:DeleteTags", "warning"],
  ])("without %s, %s is %s", async (action, key, status) => {
    const results = await adapterOn("ec2", { deniedActions: [action] }).examine(FULL.ec2);
    expect(results[key]).toMatch(new RegExp(`^${status}: .*allow`));
  });

  test("the dry run says all that the real launch says, bar its token and count", async () => {
    const { provider, examine, launchOf, requests } = adapterOn("ec2");
    const fields = { ...FULL.ec2, image: "web-20260801", labels: { use: "web" } };
    await examine(fields);
    await provider.create({ ...(await launchOf(fields)), name: "web-doctor", labels: POOL_LABELS });
    const [dry, real] = requests
      .map(({ body }) => Object.fromEntries(new URLSearchParams(body)))
      .filter(({ Action }) => Action === "RunInstances");
    expect(dry).toEqual({
      ...real,
      DryRun: "true",
      MinCount: "0",
      MaxCount: "0",
      ClientToken: expect.not.stringMatching(/^me-/),
    });
  });

  test.each([
    [undefined, 1],
    ["https://ec2-fips.us-east-1.amazonaws.com", 1],
    ["https://ec2.eu-central-1.api.aws", 1],
    ["https://amazonaws.com.example", 0],
  ])("the input of a dry run for the endpoint %s asks for %i", async (endpoint, count) => {
    const input = dryLaunchInput(await adapterOn("ec2").launchOf({}, 5), endpoint);
    expect(input).toMatchObject({ DryRun: true, MinCount: count, MaxCount: count });
  });

  test("an endpoint that ignores DryRun is made to launch and change nothing", async () => {
    const { cloud, examine, intercept, create } = adapterOn("ec2");
    await create();
    const before = cloud.servers();
    intercept(async (request, pass) =>
      pass(new Request(request, { body: (await request.text()).replace(/&?DryRun=true/, "") })),
    );
    const results = notOk(await examine());
    expect(cloud.servers()).toEqual(before);
    expect(Object.values(results)).toEqual(Array(4).fill(expect.stringMatching(/^unchecked/)));
  });
});
