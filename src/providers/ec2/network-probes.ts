import { DescribeSecurityGroupsCommand, DescribeSubnetsCommand, type EC2Client } from "@aws-sdk/client-ec2";
import { listed } from "../../text/words.ts";
import { type Check, failed, missing, passed, type Verdict, warned } from "../check.ts";
import { GroupDetails, SubnetDetails } from "./catalogue.ts";
import { filtersOf } from "./filters.ts";
import { isGroupId, isSubnetId } from "./launch.ts";

export async function probeSubnet(
  client: EC2Client,
  check: Check,
  zone: string | undefined,
): Promise<Verdict> {
  const isId = isSubnetId(check.subject);
  const answer = await client.send(
    new DescribeSubnetsCommand(inputOf(check, isId ? "subnet-id" : "tag:Name")),
  );
  const words = { noun: "subnet", key: "subnet", isId };
  return judgeTheOnly(SubnetDetails.parse(answer).Subnets, check, words, (subnet) => {
    const { id, AvailabilityZone, VpcId } = subnet;
    const found = { resolved: { id }, zone: AvailabilityZone, vpc: VpcId };
    if (zone && zone !== AvailabilityZone)
      return failed(
        `it is in ${AvailabilityZone}, and the pool in ${zone}: leave zone out, or choose another subnet`,
        found,
      );
    if (subnet.AvailableIpAddressCount === 0)
      return warned("it has no free address: free some, or choose another subnet", found);
    return passed(`${id} is in ${AvailabilityZone}`, found);
  });
}

/** `vpc` is that of the pool's subnet. */
export async function probeGroup(client: EC2Client, check: Check, vpc: string | undefined): Promise<Verdict> {
  const isId = isGroupId(check.subject);
  const answer = await client.send(
    new DescribeSecurityGroupsCommand(inputOf(check, isId ? "group-id" : "group-name")),
  );
  const words = { noun: "security group", key: "security_groups", isId };
  return judgeTheOnly(GroupDetails.parse(answer).SecurityGroups, check, words, ({ id, name, VpcId }) => {
    const found = { resolved: { id } };
    // Only a warning, because a group can be associated with further VPCs.
    return vpc && VpcId !== vpc
      ? warned(`it belongs to ${VpcId}, and the subnet to ${vpc}: choose a group of the subnet's VPC`, found)
      : passed(`${name} has the id ${id}`, found);
  });
}

function inputOf({ subject, wide }: Check, filter: string) {
  return wide ? { MaxResults: 1000 } : { Filters: filtersOf({ [filter]: subject }) };
}

function judgeTheOnly<Entry extends { id: string; name?: string }>(
  entries: Entry[],
  check: Check,
  { noun, key, isId }: { noun: string; key: string; isId: boolean },
  judge: (entry: Entry) => Verdict,
): Verdict {
  const [entry, ...others] = entries;
  if (check.wide || !entry) {
    const choices = check.wide ? entries.map(({ id, name }) => (isId ? id : name)) : undefined;
    return missing(check, noun, `create it, or correct ${key}`, choices);
  }
  if (others.length === 0) return judge(entry);
  return failed(
    `several ${noun}s have this name: give one of the ids ${listed(entries.map(({ id }) => id))}`,
  );
}
