import { expect, test } from "vitest";
import { refusalOf, simulate } from "./harness.ts";

test("a read-only Hetzner token may GET, and nothing else", async () => {
  const { cloud, hetzner, create } = simulate({ readOnlyToken: true });
  const { id } = cloud.add({ cloud: "hetzner" });
  expect(await hetzner("GET", `/servers/${id}`)).toMatchObject({ status: 200 });
  const answers = [
    await create(),
    await hetzner("DELETE", `/servers/${id}`),
    await hetzner("POST", "/ssh_keys", {}),
  ];
  expect(answers).toMatchObject(Array(3).fill({ status: 401, error: { code: "token_readonly" } }));
  expect(cloud.servers()).toMatchObject([{ id, state: "running" }]);
});

test("a denied EC2 action is refused, also in a dry run, and the others are not", async () => {
  const { launch, ec2 } = simulate({ deniedActions: ["RunInstances"] });
  expect(await refusalOf(launch())).toBe("UnauthorizedOperation");
  expect(await refusalOf(launch({ DryRun: true }))).toBe("UnauthorizedOperation");
  expect(await refusalOf(ec2.describeKeyPairs({}))).toBe("accepted");
});

test("a dry run changes nothing, and leaves its client token unused", async () => {
  const { cloud, launch, ec2 } = simulate();
  const { id } = cloud.add({ cloud: "ec2", labels: { use: "web" } });
  const before = cloud.servers();
  const calls = [
    launch({ DryRun: true, ClientToken: "once" }),
    ec2.terminateInstances({ DryRun: true, InstanceIds: [id] }),
    ec2.createTags({ DryRun: true, Resources: [id], Tags: [{ Key: "use", Value: "db" }] }),
    ec2.deleteTags({ DryRun: true, Resources: [id] }),
  ];
  expect(await Promise.all(calls.map(refusalOf))).toEqual(Array(4).fill("DryRunOperation"));
  expect(cloud.servers()).toEqual(before);
  expect(await refusalOf(launch({ ClientToken: "once" }))).toBe("accepted");
});

test("a type cannot be launched in a zone that does not offer it", async () => {
  const { launch, ec2 } = simulate();
  const Filters = [{ Name: "architecture", Values: ["arm64"] }];
  const [{ ImageId }] = (await ec2.describeImages({ Filters })).Images;
  const inZone = (AvailabilityZone) =>
    launch({ ImageId, InstanceType: "r7g.2xlarge", Placement: { AvailabilityZone } });
  expect(await refusalOf(inZone("eu-central-1b"))).toBe("Unsupported");
  expect(await refusalOf(inZone("eu-central-1a"))).toBe("accepted");
});
