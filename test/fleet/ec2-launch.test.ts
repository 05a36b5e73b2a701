import { expect, test } from "vitest";
import { ec2Catalogue } from "../../src/simulator/cloud.ts";
import { poolOn } from "../support/fleet-files.ts";
import { Rig } from "../support/rig.ts";

const { ownImage } = ec2Catalogue;

async function launchedWith(image) {
  const scale = { default: { def: 1, mode: "auto" } };
  const rig = await Rig.running([{ hostname: "web", provider: "ec2", plan: "t3.small", ...image, scale }]);
  return rig.servers()[0].launch;
}

test.each([
  { storage_os: ownImage.id },
  { storage_os: ownImage.name },
  { storage_os_find: "label: role=web" },
])("a volume that the image would keep is deleted with its instance: %j", async (image) => {
  const { blockDevices } = await launchedWith(image);
  expect(blockDevices).toEqual([
    { DeviceName: "/dev/sdf", "Ebs.VolumeSize": "100", "Ebs.DeleteOnTermination": "true" },
  ]);
});

test("an image that keeps no volume is launched as it is", async () => {
  expect((await launchedWith({ storage_os: "debian-12" })).blockDevices).toEqual([]);
});

test("where EC2 refuses the whole batch, the pool takes what there is and says why it is short", async () => {
  const rig = await Rig.running(poolOn("ec2", 10), { capacity: 4 });
  expect(rig.servers()).toHaveLength(4);
  expect((await rig.status()).problems).toEqual([expect.stringContaining("InsufficientInstanceCapacity")]);
});
