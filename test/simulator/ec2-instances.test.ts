import { describe, expect, it } from "vitest";
import { ec2Catalogue } from "../../src/simulator/cloud.ts";
import { ec2Client, refusalOf, simulate } from "./harness.ts";

const filter = (Name, ...Values) => ({ Filters: [{ Name, Values }] });
const states = (instances) => instances.map(({ State }) => State.Name);

describe("DescribeInstances", () => {
  it.each([
    [filter("tag:pool", "web", "db"), ["web", "db"]],
    [filter("tag:pool", "w?b*"), ["web"]],
    [filter("tag:pool", "w.*"), []],
    [filter("tag-key", "tier"), ["db"]],
    [filter("instance-state-name", "stopped"), ["db"]],
    [filter("instance-id", "i-12345678"), []],
    [filter("client-token", "intent-1"), ["web"]],
  ])("filters by %j", async (input, pools) => {
    const { cloud, instances } = simulate();
    cloud.add({ cloud: "ec2", labels: { pool: "web" }, launch: { clientToken: "intent-1" } });
    cloud.add({ cloud: "ec2", labels: { pool: "db", tier: "1" }, state: "stopped" });
    expect((await instances(input)).map(({ Tags }) => Tags[0].Value)).toEqual(pools);
  });

  it.each([
    [filter("colour", "red"), "InvalidParameterValue"],
    [{ MaxResults: 4 }, "InvalidParameterValue"],
    [{ MaxResults: 5, InstanceIds: ["i-12345678"] }, "InvalidParameterCombination"],
    [{ InstanceIds: ["web-1"] }, "InvalidInstanceID.Malformed"],
    [{ NextToken: "stale" }, "InvalidPaginationToken"],
  ])("refuses %j", async (input, code) => {
    expect(await refusalOf(simulate().instances(input))).toBe(code);
  });

  it("pages without skipping after a termination", async () => {
    const { cloud, ec2, instances, launch } = simulate();
    const ids = (await launch({ MaxCount: 7 })).Instances.map(({ InstanceId }) => InstanceId);
    const input = { MaxResults: 5, ...filter("instance-state-name", "pending") };
    const { NextToken } = await ec2.describeInstances(input);
    cloud.destroy(ids[0]);
    expect((await instances({ ...input, NextToken })).map(({ InstanceId }) => InstanceId)).toEqual(
      ids.slice(5),
    );
    expect((await ec2.describeInstances({ ...input, NextToken })).NextToken).toBeUndefined();
  });

  it("is late to show a launch and a termination", async () => {
    const { cloud, ec2, instances, launch, wait } = simulate({ listLagMs: 40_000 });
    const InstanceIds = [(await launch()).Instances[0].InstanceId];
    expect(await instances()).toEqual([]);
    expect(await refusalOf(instances({ InstanceIds }))).toBe("InvalidInstanceID.NotFound");
    wait(40_000);
    await ec2.terminateInstances({ InstanceIds });
    expect(cloud.servers()).toEqual([]);
    expect(states(await instances({ InstanceIds }))).toEqual(["running"]);
    wait(40_000);
    expect(states(await instances())).toEqual(["terminated"]);
  });

  it("keeps regions apart", async () => {
    const { cloud, launch } = simulate();
    await launch();
    const elsewhere = ec2Client(cloud.fetch, { region: "us-west-2" });
    expect((await elsewhere.describeInstances({})).Reservations).toEqual([]);
  });
});

describe("TerminateInstances", () => {
  it("is idempotent, and leaves the instance listed for an hour", async () => {
    const { cloud, ec2, instances, wait } = simulate({ deleteMs: 1000 });
    const InstanceIds = [cloud.add({ cloud: "ec2" }).id];
    await ec2.terminateInstances({ InstanceIds });
    expect(states(await instances())).toEqual(["shutting-down"]);
    wait(1000);
    const { TerminatingInstances } = await ec2.terminateInstances({ InstanceIds });
    expect(TerminatingInstances).toMatchObject([{ CurrentState: { Code: 48, Name: "terminated" } }]);
    wait(3_599_999);
    expect(states(await instances())).toEqual(["terminated"]);
    wait(1);
    expect(await instances()).toEqual([]);
  });

  it("terminates nothing when one id is wrong", async () => {
    const { cloud, ec2 } = simulate();
    const InstanceIds = [cloud.add({ cloud: "ec2" }).id, "i-12345678"];
    expect(await refusalOf(ec2.terminateInstances({ InstanceIds }))).toBe("InvalidInstanceID.NotFound");
    expect(cloud.servers()).toHaveLength(1);
  });

  it("spares only the zone of a protected instance", async () => {
    const { cloud, ec2 } = simulate();
    const InstanceIds = ["a", "a", "b"].map(
      (zone) => cloud.add({ cloud: "ec2", zone: `eu-central-1${zone}` }).id,
    );
    cloud.protect(InstanceIds[0]);
    expect(await refusalOf(ec2.terminateInstances({ InstanceIds }))).toBe("OperationNotPermitted");
    expect(cloud.servers().map(({ id }) => id)).toEqual(InstanceIds.slice(0, 2));
  });
});

describe("tags", () => {
  it("are merged, and deleted only when a given value matches", async () => {
    const { cloud, ec2 } = simulate();
    const Resources = [cloud.add({ cloud: "ec2", labels: { a: "1", b: "2", c: "3" } }).id];
    await ec2.createTags({ Resources, Tags: [{ Key: "d", Value: "4" }] });
    await ec2.deleteTags({
      Resources,
      Tags: [{ Key: "a" }, { Key: "b", Value: "2" }, { Key: "c", Value: "9" }],
    });
    expect(cloud.servers()[0].labels).toEqual({ c: "3", d: "4" });
    const reserved = ec2.createTags({ Resources, Tags: [{ Key: "aws:a", Value: "" }] });
    expect(await refusalOf(reserved)).toBe("InvalidParameterValue");
  });
});

describe("look-ups", () => {
  it("offer a stranger's look-alike as the newest image unless the owner is given", async () => {
    const { ec2 } = simulate();
    const newest = async (Owners?) => {
      const { Images } = await ec2.describeImages({ Owners, ...filter("name", "debian-12-amd64-*") });
      return Images.sort((a, b) => b.CreationDate.localeCompare(a.CreationDate))[0];
    };
    expect((await newest()).ImageId).toBe(ec2Catalogue.lookAlikeImage.id);
    expect((await newest([ec2Catalogue.owners.debian])).Name).toBe("debian-12-amd64-20260901");
  });

  it("find the account's own image, a subnet and a group", async () => {
    const { ec2 } = simulate();
    expect(
      (await ec2.describeImages({ Owners: ["self"], ...filter("tag:role", "web") })).Images,
    ).toMatchObject([{ ImageId: ec2Catalogue.ownImage.id, Architecture: "x86_64", State: "available" }]);
    expect((await ec2.describeSubnets(filter("tag:Name", "private-b"))).Subnets).toMatchObject([
      { SubnetId: ec2Catalogue.subnets[1].id, AvailabilityZone: "eu-central-1b" },
    ]);
    expect((await ec2.describeSecurityGroups(filter("group-name", "ssh"))).SecurityGroups).toMatchObject([
      { GroupId: ec2Catalogue.securityGroups[1].id },
    ]);
  });
});
