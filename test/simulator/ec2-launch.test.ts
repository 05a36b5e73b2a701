import { describe, expect, it } from "vitest";
import { ec2Catalogue } from "../../src/simulator/cloud.ts";
import { ec2Client, refusalOf, START, simulate } from "./harness.ts";

const [subnetA, subnetB] = ec2Catalogue.subnets.map(({ id }) => id);
const webGroup = ec2Catalogue.securityGroups[0].id;

describe("RunInstances", () => {
  it("records what was asked for", async () => {
    const { cloud, launch } = simulate();
    const tags = [{ Key: "Name", Value: `<a> & "b"` }];
    const { Instances } = await launch({
      KeyName: "ops",
      IamInstanceProfile: { Name: "app" },
      UserData: Buffer.from("#!é").toString("base64"),
      MetadataOptions: { HttpTokens: "required" },
      NetworkInterfaces: [
        {
          DeviceIndex: 0,
          SubnetId: subnetB,
          Groups: [webGroup],
          AssociatePublicIpAddress: true,
          Ipv6AddressCount: 1,
        },
      ],
      TagSpecifications: [
        { ResourceType: "instance", Tags: tags },
        { ResourceType: "volume", Tags: [{ Key: "disk", Value: "root" }] },
      ],
    });
    expect(Instances).toMatchObject([
      { State: { Name: "pending" }, Tags: tags, LaunchTime: new Date(START) },
    ]);
    expect(cloud.servers()).toMatchObject([
      {
        name: tags[0].Value,
        zone: "eu-central-1b",
        launch: {
          keyName: "ops",
          instanceProfile: "app",
          userData: "#!é",
          metadataOptions: { HttpTokens: "required" },
          subnetId: subnetB,
          securityGroupIds: [webGroup],
          publicIpv4: true,
          ipv6AddressCount: 1,
        },
      },
    ]);
  });

  it.each([
    ["InvalidAMIID.NotFound", { ImageId: "ami-12345678" }],
    ["InvalidParameterValue", { InstanceType: "t9.huge" }],
    ["InvalidParameterValue", { InstanceType: "t4g.micro" }],
    ["InvalidSubnetID.NotFound", { SubnetId: "subnet-12345678" }],
    ["InvalidGroup.NotFound", { SecurityGroupIds: ["sg-12345678"] }],
    ["InvalidKeyPair.NotFound", { KeyName: "nobody" }],
    ["InvalidParameterValue", { IamInstanceProfile: { Name: "nobody" } }],
    ["InvalidParameterValue", { MinCount: 2 }],
    ["InvalidParameterValue", { ClientToken: "x".repeat(65) }],
    ["InvalidParameterValue", { UserData: "#cloud-config" }],
    ["InvalidParameterValue", { UserData: btoa("x".repeat(16_385)) }],
    ["InvalidParameterValue", { SubnetId: subnetA, Placement: { AvailabilityZone: "eu-central-1b" } }],
    ["InvalidParameterCombination", { SubnetId: subnetA, NetworkInterfaces: [{ DeviceIndex: 0 }] }],
    ["UnknownParameter", { EbsOptimized: true }],
  ])("refuses with %s (case %#)", async (code, fields) => {
    const { cloud, launch } = simulate();
    expect(await refusalOf(launch(fields))).toBe(code);
    expect(cloud.servers()).toEqual([]);
  });

  it.each([
    ["capacity", "InsufficientInstanceCapacity"],
    ["quota", "InstanceLimitExceeded"],
  ])("launches as many as the %s allows, but never under MinCount", async (limit, code) => {
    const { launch } = simulate({ [limit]: 3 });
    expect(await refusalOf(launch({ MinCount: 4, MaxCount: 5 }))).toBe(code);
    expect((await launch({ MaxCount: 5 })).Instances).toHaveLength(3);
    expect(await refusalOf(launch())).toBe(code);
  });

  it("avoids a sold-out zone when it may choose", async () => {
    const { launch } = simulate({ soldOut: ["eu-central-1a"] });
    expect((await launch()).Instances[0].Placement.AvailabilityZone).toBe("eu-central-1b");
    expect(await refusalOf(launch({ SubnetId: subnetA }))).toBe("InsufficientInstanceCapacity");
  });

  it.each([
    ["ok", { State: { Name: "running" } }, 1],
    ["fails", { State: { Name: "terminated" }, StateReason: { Code: "Server.InternalError" } }, 0],
    ["hangs", { State: { Name: "pending" } }, 1],
    ["powers-off", { State: { Name: "stopped" } }, 1],
  ])("follows the boot fate %s", async (boot, instance, existing) => {
    const { cloud, instances, launch, wait } = simulate({ boot });
    await launch();
    wait(3000);
    expect(await instances()).toMatchObject([instance]);
    expect(cloud.servers()).toHaveLength(existing);
  });

  it("allows five calls at once and then two a second, apart from other actions", async () => {
    const { instances, launch, wait } = simulate();
    for (let call = 0; call < 5; call++) await launch();
    expect(await refusalOf(launch())).toBe("RequestLimitExceeded");
    expect(await instances()).toHaveLength(5);
    wait(500);
    expect([await refusalOf(launch()), await refusalOf(launch())]).toEqual([
      "accepted",
      "RequestLimitExceeded",
    ]);
  });
});

describe("a client token", () => {
  const ClientToken = "intent-1";

  it("replays the launch with current states", async () => {
    const { cloud, launch, wait } = simulate();
    const [first, second] = (await launch({ ClientToken, MaxCount: 2 })).Instances;
    wait(3000);
    cloud.destroy(first.InstanceId);
    expect((await launch({ ClientToken, MaxCount: 2 })).Instances).toMatchObject([
      { InstanceId: first.InstanceId, State: { Name: "terminated" } },
      { InstanceId: second.InstanceId, State: { Name: "running" } },
    ]);
    expect(cloud.servers()).toHaveLength(1);
  });

  it("refuses other parameters", async () => {
    const { launch } = simulate();
    await launch({ ClientToken });
    expect(await refusalOf(launch({ ClientToken, InstanceType: "t3.small" }))).toBe(
      "IdempotentParameterMismatch",
    );
  });

  it("launches again in another zone", async () => {
    const { cloud, launch } = simulate();
    for (const SubnetId of [subnetA, subnetB, subnetA]) await launch({ ClientToken, SubnetId });
    expect(cloud.servers().map(({ zone }) => zone)).toEqual(["eu-central-1a", "eu-central-1b"]);
  });

  it("stays free after a refusal", async () => {
    const { launch } = simulate({ soldOut: ["t3.micro"] });
    expect(await refusalOf(launch({ ClientToken }))).toBe("InsufficientInstanceCapacity");
    expect(await refusalOf(launch({ ClientToken, InstanceType: "t3.small" }))).toBe("accepted");
  });
});

describe("access", () => {
  it("accepts only the given access key", async () => {
    const { cloud, instances } = simulate({ awsAccessKeyId: "AKIAOTHER" });
    expect(await refusalOf(instances())).toBe("AuthFailure");
    const allowed = ec2Client(cloud.fetch, { accessKeyId: "AKIAOTHER" });
    expect(await refusalOf(allowed.describeInstances({}))).toBe("accepted");
  });

  it("refuses an action that is not simulated", async () => {
    expect(await refusalOf(simulate().ec2.describeVolumes({}))).toBe("InvalidAction");
  });
});
