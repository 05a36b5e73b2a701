// The built product, in workerd and so on the SDK's browser build, against an EC2 that others wrote.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { adapterOn, POOL_LABELS, succeeded } from "../providers/harness.ts";
import { startController } from "../support/controller.ts";
import { REGION, startMoto } from "./moto.ts";
import { fleetOn, poolOf, steadyAt, withProblem } from "./product.ts";

/** Every action that the product calls outside doctor. moto refuses it any other. */
const ACTIONS = [
  "ec2:CreateTags",
  "ec2:DeleteTags",
  "ec2:DescribeImages",
  "ec2:DescribeInstances",
  "ec2:DescribeSecurityGroups",
  "ec2:DescribeSubnets",
  "ec2:RunInstances",
  "ec2:TerminateInstances",
];

const DOCTOR_ACTIONS = [
  "ec2:DescribeAvailabilityZones",
  "ec2:DescribeInstanceTypeOfferings",
  "ec2:DescribeInstanceTypes",
  "ec2:DescribeKeyPairs",
];

const DEBIAN = "136693071363";
const image = (ami_id, owner_id, arch, day) => ({
  ami_id,
  owner_id,
  name: `debian-12-${arch}-${day.replaceAll("-", "")}-1`,
  architecture: arch === "amd64" ? "x86_64" : arch,
  creation_date: `${day}T00:00:00.000Z`,
  state: "available",
  public: true,
});
const NEWEST_DEBIAN = image("ami-00000002", DEBIAN, "amd64", "2026-09-01");
const IMAGES = [
  image("ami-00000001", DEBIAN, "amd64", "2026-03-01"),
  NEWEST_DEBIAN,
  image("ami-00000003", DEBIAN, "arm64", "2026-10-01"),
  image("ami-00000004", "999999999999", "amd64", "2026-12-01"),
];

let moto: Awaited<ReturnType<typeof startMoto>>;
let controller: Awaited<ReturnType<typeof startController>>;
let ec2: ReturnType<typeof moto.client>;
let product: Awaited<ReturnType<typeof moto.user>>;
const ids = { subnet: "", group: "" };

beforeAll(async () => {
  moto = await startMoto(IMAGES);
  product = await moto.user("product", ACTIONS);
  const reader = await moto.user("reader", ["ec2:Describe*"]);
  const doctor = await moto.user("doctor", [...ACTIONS, ...DOCTOR_ACTIONS]);
  ec2 = moto.client(await moto.user("judge", ["ec2:*"]));
  await moto.iam("CreateInstanceProfile", { InstanceProfileName: "app" });
  await moto.enforceAuthentication();

  const { VpcId } = (await ec2.createVpc({ CidrBlock: "10.9.0.0/16" })).Vpc;
  const TagSpecifications = [{ ResourceType: "subnet", Tags: [{ Key: "Name", Value: "backend" }] }];
  ids.subnet = (
    await ec2.createSubnet({ VpcId, CidrBlock: "10.9.0.0/20", TagSpecifications })
  ).Subnet.SubnetId;
  ids.group = (await ec2.createSecurityGroup({ VpcId, GroupName: "web", Description: "web" })).GroupId;
  await ec2.createKeyPair({ KeyName: "ops", KeyType: "ed25519" });

  controller = await startController({
    AWS_ACCESS_KEY_ID: product.accessKeyId,
    AWS_SECRET_ACCESS_KEY: product.secretAccessKey,
    DOCTOR_KEY: doctor.accessKeyId,
    DOCTOR_SECRET: doctor.secretAccessKey,
    READER_KEY: reader.accessKeyId,
    READER_SECRET: reader.secretAccessKey,
  });
});

afterAll(() => Promise.all([controller?.stop(), moto?.stop()]));

const fleetNamed = (name, keys = {}) =>
  fleetOn(controller, name, { kind: "ec2", region: REGION, endpoint: moto.url, ...keys });
const web = (count, keys = {}) => poolOf("web", count, { plan: "t3.micro", ...keys });
const tagsOf = ({ Tags = [] }) => Object.fromEntries(Tags.map(({ Key, Value }) => [Key, Value]));
const idsOf = (instances) => instances.map(({ InstanceId }) => InstanceId).sort();

async function instances(filters, state = "running") {
  const Filters = Object.entries({ ...filters, "instance-state-name": state }).map(([Name, value]) => ({
    Name,
    Values: [value],
  }));
  return (await ec2.describeInstances({ Filters })).Reservations.flatMap(({ Instances }) => Instances);
}

test("a pool scales 0 → 50 → 0, and leaves another's instance alone", async () => {
  const fleet = fleetNamed("shop");
  const ours = { "tag:tidescale-fleet": "shop" };
  const inSubnet = { "subnet-id": ids.subnet };
  const bystander = await ec2.runInstances({
    ImageId: NEWEST_DEBIAN.ami_id,
    SubnetId: ids.subnet,
    MinCount: 1,
    MaxCount: 1,
  });
  const keys = {
    subnet: "backend",
    security_groups: ["web"],
    ssh_key_name: "ops",
    instance_profile: "app",
    labels: { use: "web" },
  };

  await fleet.apply([web(50, keys)]);
  await fleet.reaches("web", steadyAt(50));

  const running = await instances(ours);
  expect(idsOf(running)).toEqual((await fleet.status("web")).servers.map(({ id }) => id).sort());
  expect(await instances(inSubnet)).toHaveLength(51);
  for (const instance of running) {
    expect(tagsOf(instance)).toMatchObject({ use: "web", "tidescale-pool": "web" });
    expect(instance).toMatchObject({
      ImageId: NEWEST_DEBIAN.ami_id,
      InstanceType: "t3.micro",
      KeyName: "ops",
      SubnetId: ids.subnet,
      SecurityGroups: [{ GroupId: ids.group }],
      MetadataOptions: { HttpTokens: "required" },
    });
  }

  expect(new Set(running.map((instance) => tagsOf(instance)["tidescale-intent"])).size, "launches").toBe(1);
  // moto gives the profile to the first instance of a launch only.
  expect(running.flatMap(({ IamInstanceProfile }) => IamInstanceProfile?.Arn ?? [])).toContainEqual(
    expect.stringMatching(/\/app$/),
  );

  await fleet.apply([web(0, keys)]);
  await fleet.reaches("web", steadyAt(0));

  expect(idsOf(await instances(ours, "terminated"))).toEqual(idsOf(running));
  expect(idsOf(await instances(inSubnet))).toEqual(idsOf(bystander.Instances));
});

test("termination protection spares its instance, and the rest of the batch goes", async () => {
  const fleet = fleetNamed("guarded");
  const ours = { "tag:tidescale-fleet": "guarded" };
  await fleet.apply([web(4)]);
  await fleet.reaches("web", steadyAt(4));
  const [InstanceId] = idsOf(await instances(ours));
  await ec2.modifyInstanceAttribute({ InstanceId, DisableApiTermination: { Value: true } });

  await fleet.apply([web(0)]);
  await fleet.reaches("web", {
    servers: [{ id: InstanceId, protected: true }],
    ...withProblem("protection"),
  });

  expect(idsOf(await instances(ours))).toEqual([InstanceId]);
});

test("a released pool's instances keep running, without the ownership tags", async () => {
  const fleet = fleetNamed("leaving");
  const other = poolOf("other", 0, { plan: "t3.micro" });
  await fleet.apply([
    web(2, { labels: { use: "kept" }, network_public_ipv4: true, subnet: ids.subnet }),
    other,
  ]);
  await fleet.reaches("web", steadyAt(2));

  await fleet.apply([other], "?dropped=release");

  const keysOfEach = async () =>
    (await instances({ "tag:use": "kept" })).map((instance) => Object.keys(tagsOf(instance)).sort());
  await expect.poll(keysOfEach, { timeout: 30_000 }).toEqual(Array(2).fill(["Name", "use"]));
});

test.each([
  ["typo", {}, { ssh_key_name: "lost" }, "InvalidKeyPair.NotFound: "],
  [
    "read-only",
    { access_key_secret: "READER_KEY", secret_key_secret: "READER_SECRET" },
    {},
    "ec2:RunInstances",
  ],
  ["wrong-secret", { secret_key_secret: "READER_SECRET" }, {}, "AuthFailure: "],
])("an error answer reaches the user as a definite refusal: %s", async (name, provider, keys, text) => {
  const fleet = fleetNamed(name, provider);
  await fleet.apply([web(1, keys)]);
  await fleet.reaches("web", { state: "stuck", unconfirmed: 0, ...withProblem(text) });
  expect(await instances({ "tag:tidescale-fleet": name })).toEqual([]);
});

test("a claim sets its tags, and keeps the others", async () => {
  const secrets = { AWS_ACCESS_KEY_ID: product.accessKeyId, AWS_SECRET_ACCESS_KEY: product.secretAccessKey };
  const { provider, intercept } = adapterOn("ec2", { config: { endpoint: moto.url }, secrets });
  intercept((request) => fetch(request));
  const Tags = [
    { Key: "use", Value: "claimed" },
    { Key: "tidescale-owner", Value: "lost" },
  ];
  const TagSpecifications = [{ ResourceType: "instance", Tags }];
  const launched = await ec2.runInstances({
    ImageId: NEWEST_DEBIAN.ami_id,
    MinCount: 2,
    MaxCount: 2,
    TagSpecifications,
  });
  const labels = { ...POOL_LABELS, "tidescale-fleet": "claimed" };

  await succeeded(provider.claim(await succeeded(provider.inspect(idsOf(launched.Instances))), labels));

  expect((await instances({ "tag:use": "claimed" })).map(tagsOf)).toEqual(
    Array(2).fill({ use: "claimed", ...labels }),
  );
});

describe("doctor", () => {
  const SOUND = { subnet: "backend", security_groups: ["web"], ssh_key_name: "ops", instance_profile: "app" };
  const DOCTOR = { access_key_secret: "DOCTOR_KEY", secret_key_secret: "DOCTOR_SECRET" };
  const everything = async () => (await ec2.describeInstances({})).Reservations;

  /** The findings that are not ok. Whatever they are, no instance has been made or changed. */
  async function findings(provider, keys) {
    const before = await everything();
    const { checks } = await fleetNamed("unapplied", provider).doctor([web(1, keys)]);
    expect(await everything()).toEqual(before);
    return checks.flatMap(({ status, check, message }) =>
      status === "ok" ? [] : `${status} ${check}: ${message}`,
    );
  }
  const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

  test("passes a sound pool, with the documented actions", async () => {
    const [{ AvailabilityZone: zone }] = (await ec2.describeSubnets({ SubnetIds: [ids.subnet] })).Subnets;
    expect(await findings(DOCTOR, { ...SOUND, zone })).toEqual([]);
    const byId = { subnet: ids.subnet, security_groups: [ids.group], storage_os: NEWEST_DEBIAN.ami_id };
    expect(await findings(DOCTOR, byId)).toEqual([]);
  });

  test("finds each wrong name", async () => {
    const keys = {
      plan: "t3.mikro",
      zone: `${REGION}z`,
      storage_os: "ami-0000000f",
      ssh_key_name: "opps",
      subnet: "backnd",
      security_groups: ["wep"],
    };
    expect(await findings(DOCTOR, keys)).toEqual(
      matching(
        /^failed zone: .*did you mean/,
        /^failed type: .*"t3.micro"/,
        /^failed image: there is no/,
        /^failed ssh-key: .*"ops"/,
        /^failed network: .*"backend"/,
        /^failed firewall: .*"web"/,
        /^unchecked launch/,
      ),
    );
  });

  test("finds an image of the wrong architecture", async () => {
    expect(await findings(DOCTOR, { plan: "t4g.micro", storage_os: NEWEST_DEBIAN.ami_id })).toEqual(
      matching(/^failed image: .*needs arm64/, /^unchecked launch/),
    );
  });

  test("tells what it may not ask from what the product may not do", async () => {
    expect(await findings({}, SOUND)).toEqual(
      matching(/^unchecked type/, /^unchecked offering/, /^unchecked ssh-key/),
    );
    expect(
      await findings({ access_key_secret: "READER_KEY", secret_key_secret: "READER_SECRET" }, SOUND),
    ).toEqual(matching(...Array(3).fill(/^warning permission/), /^failed launch: allow ec2:RunInstances/));
    expect(await findings({ ...DOCTOR, secret_key_secret: "READER_SECRET" }, SOUND)).toEqual(
      matching(/^failed credentials: .*AuthFailure/),
    );
  });
});
