// What checks read of the things that an instance is made from.
import * as z from "zod";

const InstanceType = z.object({
  InstanceType: z.string(),
  ProcessorInfo: z.object({ SupportedArchitectures: z.array(z.string()) }),
});

const Zone = z.object({ ZoneName: z.string(), State: z.string(), OptInStatus: z.string().optional() });

const Subnet = z
  .object({
    SubnetId: z.string(),
    VpcId: z.string(),
    AvailabilityZone: z.string(),
    AvailableIpAddressCount: z.int().optional(),
    Tags: z.array(z.object({ Key: z.string(), Value: z.string().optional() })).default([]),
  })
  .transform(({ SubnetId, Tags, ...rest }) => ({
    ...rest,
    id: SubnetId,
    name: Tags.find(({ Key }) => Key === "Name")?.Value,
  }));

const Group = z
  .object({ GroupId: z.string(), GroupName: z.string(), VpcId: z.string().optional() })
  .transform(({ GroupId, GroupName, VpcId }) => ({ id: GroupId, name: GroupName, VpcId }));

export const InstanceTypes = z.object({ InstanceTypes: z.array(InstanceType) });
export const Zones = z.object({ AvailabilityZones: z.array(Zone) });
export const KeyPairs = z.object({ KeyPairs: z.array(z.object({ KeyName: z.string() })) });
export const SubnetDetails = z.object({ Subnets: z.array(Subnet) });
export const GroupDetails = z.object({ SecurityGroups: z.array(Group) });
export const Offerings = z.object({
  InstanceTypeOfferings: z.array(z.object({ InstanceType: z.string(), Location: z.string() })),
  NextToken: z.string().optional(),
});
