import { describe, expect, test } from "vitest";
import { OWNERSHIP } from "../../src/providers/labels.ts";
import { ec2Catalogue } from "../../src/simulator/cloud.ts";
import { Ec2Refusal } from "../../src/simulator/ec2/errors.ts";
import { adapterOn, BOOT_MS, POOL_LABELS, succeeded } from "./harness.ts";

const ec2 = (options = {}) => adapterOn("ec2", options);
const idsOf = (servers) => servers.map(({ id }) => id);
const formOf = (requests) => Object.fromEntries(new URLSearchParams(requests.at(-1).body));
const { owners, subnets, securityGroups, ownImage, lookAlikeImage } = ec2Catalogue;

describe("launch", () => {
  test("one call makes a whole batch, and each server has its own name", async () => {
    const { cloud, provider, create, requests } = ec2();
    const count = provider.traits.batch.create;
    const servers = await create({ image: ownImage.id }, count);
    expect(requests, "the image, then the launch").toHaveLength(2);
    expect(idsOf(servers)).toEqual(idsOf(cloud.servers()));
    expect(new Set(servers.map(({ name }) => name)).size).toBe(count);
  });

  test("where only some fit, a partial launch makes those, and a repeat of the token adds none", async () => {
    const { cloud, provider, launchOf } = ec2({ capacity: 3 });
    const whole = await launchOf({}, 10);
    expect(await provider.create(whole)).toMatchObject({ kind: "no-capacity" });
    const launch = { ...(await launchOf({}, 10)), partial: true };
    const ids = idsOf(await succeeded(provider.create(launch)));
    cloud.conditions.capacity = 100;
    expect(ids).toHaveLength(3);
    expect(idsOf(await succeeded(provider.create(launch)))).toEqual(ids);
    expect(idsOf(await succeeded(provider.find(launch)))).toEqual(ids);
    expect(cloud.servers().map((server) => server.launch.clientToken)).toEqual(ids.map(() => launch.key));
  });

  test("a token used with other parameters is unknown, because its first use did launch", async () => {
    const { provider, launchOf } = ec2();
    const launch = await launchOf();
    await provider.create(launch);
    expect(await provider.create({ ...launch, count: 2 })).toMatchObject({ kind: "unknown" });
  });

  test("tags the volumes as well", async () => {
    const { create, requests } = ec2();
    await create({ labels: { use: "web" } });
    const form = formOf(requests);
    const tagsOf = (index) =>
      Object.keys(form)
        .filter((key) => key.startsWith(`TagSpecification.${index}.Tag.`))
        .map((key) => form[key]);
    expect(form["TagSpecification.2.ResourceType"]).toBe("volume");
    expect(tagsOf(2)).toEqual(tagsOf(1));
    expect(tagsOf(2)).toEqual(expect.arrayContaining(["Name", "use", ...Object.values(OWNERSHIP)]));
  });

  test("servers have their labels even where the answer shows no tags yet", async () => {
    const { provider, launchOf, rewrite } = ec2();
    const launch = await launchOf();
    rewrite((text) => text.replace(/<tagSet>.*<\/tagSet>/s, ""));
    expect((await succeeded(provider.create(launch)))[0].labels).toEqual(launch.labels);
  });

  test("asks for the type, zone and key, and always for IMDSv2", async () => {
    expect(await ec2().made({ plan: "m7i.large", zone: "eu-central-1b", sshKeys: ["ops"] })).toMatchObject({
      type: "m7i.large",
      zone: "eu-central-1b",
      launch: { keyName: "ops", metadataOptions: { HttpTokens: "required", HttpEndpoint: "enabled" } },
    });
  });

  test.each(["app", ec2Catalogue.instanceProfiles[0].arn])(
    "takes the instance profile %s",
    async (profile) => {
      expect((await ec2().made({ instanceProfile: profile })).launch.instanceProfile).toBe("app");
    },
  );

  describe.each([undefined, true, false])("with a public address %s", (publicIpv4) => {
    test.each([
      { network: "private-b", firewalls: ["web", "ssh"] },
      { network: subnets[1].id, firewalls: [securityGroups[0].id, "ssh", "web"] },
    ])("takes %j", async (spec) => {
      expect((await ec2().made({ ...spec, publicIpv4, publicIpv6: true })).launch).toMatchObject({
        subnetId: subnets[1].id,
        securityGroupIds: idsOf(securityGroups),
        publicIpv4,
        ipv6AddressCount: 1,
      });
    });

    test("leaves the rest to the default VPC", async () => {
      expect((await ec2().made({ publicIpv4 })).launch).toMatchObject({
        subnetId: undefined,
        securityGroupIds: [],
        publicIpv4,
        ipv6AddressCount: undefined,
      });
    });
  });

  test("an instance that dies while booting is gone with its cause, and still answers for its launch", async () => {
    const { provider, launchOf, wait } = ec2({ boot: "fails" });
    const launch = await launchOf();
    const [{ id }] = await succeeded(provider.create(launch));
    wait(BOOT_MS);
    expect(await succeeded(provider.inspect([id]))).toEqual([
      { id, status: "gone", cause: expect.stringContaining("Server.InternalError") },
    ]);
    expect(await succeeded(provider.find(launch))).toMatchObject([{ id, status: "deleting" }]);
  });
});

describe("look-ups", () => {
  const imageOf = async (spec) => {
    const [outcome] = await ec2().lookUp(spec);
    return ec2Catalogue.images.find(({ id }) => id === outcome.value.id);
  };

  test.each([
    [{ image: "debian-12" }, owners.debian, "debian-12-amd64-20260901"],
    [{ plan: "t4g.micro" }, owners.debian, "debian-12-arm64-20260901"],
    [{ imageQuery: { name: "debian-13", arch: "arm64" } }, owners.debian, "debian-13-arm64-20260901"],
    [{ image: "ubuntu-24.04" }, owners.canonical, expect.stringContaining("24.04-amd64-server-20260901")],
    [
      { imageQuery: { name: "debian-12-*", owner: owners.debian } },
      owners.debian,
      "debian-12-amd64-20260901",
    ],
    [{ image: "web-*" }, owners.self, ownImage.name],
    [{ imageQuery: { label: "role=web" } }, owners.self, ownImage.name],
  ])("%j is the newest image of owner %s", async (spec, owner, name) => {
    expect(await imageOf(spec)).toMatchObject({ owner, name });
  });

  test("storage_os is not bent by an inherited storage_os_find", async () => {
    const imageQuery = { name: "web-*", owner: "self", arch: "x86_64", label: "role=web" };
    const image = await imageOf({ image: "debian-12", plan: "t4g.micro", imageQuery });
    expect(image).toMatchObject({ owner: owners.debian, architecture: "arm64" });
  });

  test.each([lookAlikeImage.name, "debian-12-amd64-*"])(
    "a stranger's image is not found as %s",
    async (name) => {
      for (const spec of [{ image: name }, { imageQuery: { name } }]) {
        expect(await ec2().lookUp(spec)).toMatchObject([
          { kind: "invalid", message: expect.stringContaining("owner self") },
        ]);
      }
    },
  );

  test.each([
    ["arm64", ["a1.large", "t4g.nano", "c7gn.large", "im4gn.large", "is4gen.large", "g5g.xlarge"]],
    ["x86_64", ["t3a.nano", "g5.xlarge", "g4dn.xlarge", "m7i-flex.large", "u-6tb1.metal"]],
  ])("the plan gives the architecture %s", (architecture, plans) => {
    const { provider } = ec2();
    for (const plan of plans) {
      const [{ query }] = provider.references({ plan, image: "al2023", imageQuery: {}, firewalls: [] });
      expect(query, plan).toEqual({
        owner: "amazon",
        name: `al2023-ami-2023.*-${architecture}`,
        architecture,
      });
    }
  });

  test("an image's id that the look-up does not know is left for the launch to judge", async () => {
    expect(await ec2().lookUp({ image: "ami-0bad" })).toEqual([{ kind: "ok", value: { id: "ami-0bad" } }]);
  });

  test("a name that several subnets have is refused, with their ids", async () => {
    expect(await ec2().lookUp({ image: ownImage.id, network: "private-*" })).toMatchObject([
      { kind: "ok" },
      { kind: "invalid", message: expect.stringContaining(idsOf(subnets).join(", ")) },
    ]);
  });
});

describe("batches", () => {
  test("one call inspects, one releases and one removes many", async () => {
    const { cloud, provider, create, requests } = ec2();
    const servers = await create({ image: ownImage.id }, 200);
    const unseen = "i-0123456789abcdef0";
    expect(await succeeded(provider.inspect([unseen, ...idsOf(servers).slice(1)]))).toHaveLength(199);
    await succeeded(provider.release(servers.slice(0, 50), [OWNERSHIP.owner]));
    await succeeded(provider.remove(idsOf(servers.slice(50))));
    expect(cloud.servers().map(({ labels }) => labels[OWNERSHIP.owner])).toEqual(Array(50).fill(undefined));
    expect(requests, "the image and the launch, then these three").toHaveLength(5);
  });

  test("an unknown or a protected instance fails its batch, for the caller to split", async () => {
    const { cloud, provider, create } = ec2();
    const ids = idsOf(await create({}, 2));
    expect(await provider.remove([...ids, "i-0123456789abcdef0"])).toMatchObject({ kind: "invalid" });
    cloud.protect(ids[0]);
    expect(await provider.remove(ids)).toMatchObject({ kind: "protected" });
    expect(idsOf(cloud.servers())).toEqual(ids);
  });

  test("an empty page with a token goes on in a listing, and proves no absence elsewhere", async () => {
    const { provider, launchOf, rewrite } = ec2();
    const launch = await launchOf();
    rewrite((text) => text.replace("</DescribeInstancesResponse>", "<nextToken>more</nextToken>$&"));
    expect(await succeeded(provider.list(POOL_LABELS))).toEqual({ servers: [], next: "more" });
    expect(await provider.find(launch)).toMatchObject({ kind: "unknown" });
    expect(await provider.inspect(["i-0123456789abcdef0"])).toMatchObject({ kind: "unknown" });
  });
});

test.each([
  ["RequestResourceCountExceeded", 400, "no-capacity"],
  ["InsufficientFreeAddressesInSubnet", 400, "no-capacity"],
  ["Unsupported", 400, "no-capacity"],
  ["VcpuLimitExceeded", 400, "quota"],
  ["PendingVerification", 400, "denied"],
  ["RequestExpired", 400, "denied"],
  ["IdempotentInstanceTerminated", 400, "unknown"],
  ["InvalidAMIID.NotFound", 400, "invalid"],
  ["OperationNotPermitted", 400, "invalid"],
  ["ServiceUnavailable", 503, "unknown"],
])("%s (%i) on a launch is %s", async (code, status, kind) => {
  const { provider, launchOf, intercept } = ec2();
  const launch = await launchOf();
  // Further lines can repeat the signed request, session token included.
  intercept(() => new Ec2Refusal(code, "No.\nThe canonical string was", status).toResponse());
  expect(await provider.create(launch)).toEqual({ kind, message: `${code}: No.` });
});

test.each([
  ["none is set", {}, {}, null],
  ["the usual one goes with the usual key", {}, { AWS_SESSION_TOKEN: "usual" }, "usual"],
  [
    "the usual one stays away from another key",
    { access_key_secret: "KEY" },
    { AWS_SESSION_TOKEN: "usual" },
    null,
  ],
  ["a named one is sent", { access_key_secret: "KEY", session_token_secret: "STS" }, { STS: "own" }, "own"],
])("session token: %s", async (_, config, secrets, header) => {
  const { provider, requests } = ec2({ config, secrets: { KEY: "AKIATEST", ...secrets } });
  await succeeded(provider.list(POOL_LABELS));
  expect(requests[0].headers.get("x-amz-security-token")).toBe(header);
  expect(requests[0].headers.get("authorization")).toContain("/eu-central-1/ec2/aws4_request");
});
