// The one call behind each check. A failure that is no verdict is thrown, for the adapter to classify.
import {
  type _InstanceType,
  DescribeAvailabilityZonesCommand,
  DescribeImagesCommand,
  DescribeInstancesCommand,
  DescribeInstanceTypeOfferingsCommand,
  DescribeInstanceTypesCommand,
  DescribeKeyPairsCommand,
  type EC2Client,
} from "@aws-sdk/client-ec2";
import type { Ec2Config } from "../../config/provider.ts";
import { listed } from "../../text/words.ts";
import {
  type Check,
  CORRECT_IMAGE,
  failed,
  misfit,
  missing,
  passed,
  unchecked,
  type Verdict,
  warned,
} from "../check.ts";
import { OWNERSHIP } from "../labels.ts";
import { Described, ImagesNewestFirst, resolvedOf } from "./answers.ts";
import { InstanceTypes, KeyPairs, Offerings, Zones } from "./catalogue.ts";
import type { Ec2Check, ImageQuestion } from "./checks.ts";
import { dryLaunchInput, tryAction, tryLaunch } from "./dry-runs.ts";
import { codeOf } from "./failures.ts";
import { filtersOf } from "./filters.ts";
import { describeImagesInput } from "./images.ts";
import { probeGroup, probeSubnet } from "./network-probes.ts";

export async function probe(
  client: EC2Client,
  config: Ec2Config,
  check: Ec2Check,
  now: number,
): Promise<Verdict> {
  const { question } = check;
  switch (question.ask) {
    case "credentials":
      // Only a caller that EC2 has recognised can be told that it lacks a permission.
      await listFew(client).catch(answerTo(/^(Unauthorized|AccessDenied)/, undefined));
      return passed(`the key is accepted in ${config.region}`);
    case "instances":
      await listFew(client);
      return passed("instances can be listed");
    case "action":
      return tryAction(client, question.action);
    case "launch":
      return tryLaunch(client, dryLaunchInput(question.launch, config.endpoint));
    case "type":
      return probeType(client, check);
    case "offering":
      return probeOffering(client, check.subject, question.zone, config.region);
    case "zone":
      return probeZone(client, check);
    case "image":
      return probeImage(client, { ...check, question }, now);
    case "key":
      return probeKey(client, check);
    case "subnet":
      return probeSubnet(client, check, question.zone);
    case "group":
      return probeGroup(client, check, question.vpc);
  }
}

/** A handler that takes errors with these codes for an answer. */
function answerTo<Answer>(codes: RegExp, answer: Answer) {
  return (error: unknown) => {
    if (codes.test(codeOf(error) ?? "")) return answer;
    throw error;
  };
}

async function listFew(client: EC2Client): Promise<void> {
  const input = { Filters: filtersOf({ "tag-key": OWNERSHIP.owner }), MaxResults: 5 };
  Described.parse(await client.send(new DescribeInstancesCommand(input)));
}

async function probeType(client: EC2Client, check: Check): Promise<Verdict> {
  const absent = (choices?: string[]) => missing(check, "instance type", "correct plan", choices);
  if (check.wide) {
    // Offerings name every type, in a small part of the bytes that their descriptions take.
    const answer = await client.send(new DescribeInstanceTypeOfferingsCommand({ LocationType: "region" }));
    return absent(Offerings.parse(answer).InstanceTypeOfferings.map(({ InstanceType }) => InstanceType));
  }
  const answer = await client
    .send(new DescribeInstanceTypesCommand({ InstanceTypes: [check.subject as _InstanceType] }))
    .catch(answerTo(/^InvalidInstanceType/, { InstanceTypes: [] }));
  const architectures = InstanceTypes.parse(answer).InstanceTypes[0]?.ProcessorInfo.SupportedArchitectures;
  return architectures ? passed(`runs ${architectures.join(" or ")}`, { architectures }) : absent();
}

async function probeOffering(client: EC2Client, type: string, zone: string | undefined, region: string) {
  const input = { LocationType: "availability-zone" as const, Filters: filtersOf({ "instance-type": type }) };
  const answer = Offerings.parse(await client.send(new DescribeInstanceTypeOfferingsCommand(input)));
  const zones = answer.InstanceTypeOfferings.map(({ Location }) => Location).sort();
  const where = zone ?? region;
  if (zone ? zones.includes(zone) : zones.length > 0) return passed(`offered in ${where}`);
  if (answer.NextToken) return unchecked("could not check: EC2 gave only a part of its answer");
  const otherZones = zones.length > 0 ? `, or a zone of ${listed(zones)}` : "";
  return failed(`not offered in ${where}: choose another plan${otherZones}`);
}

async function probeZone(client: EC2Client, check: Check): Promise<Verdict> {
  const answer = await client.send(new DescribeAvailabilityZonesCommand({ AllAvailabilityZones: true }));
  const zones = Zones.parse(answer).AvailabilityZones;
  const zone = zones.find(({ ZoneName }) => ZoneName === check.subject);
  if (!zone)
    return missing(
      check,
      "zone",
      "correct zone",
      zones.map(({ ZoneName }) => ZoneName),
    );
  if (zone.OptInStatus === "not-opted-in")
    return failed("the account has not opted in to it: do so, or choose another zone");
  return zone.State === "available"
    ? passed("available")
    : warned(`it is ${zone.State}: wait, or choose another zone`);
}

async function probeImage(client: EC2Client, check: Check<ImageQuestion>, now: number): Promise<Verdict> {
  const { reference, architectures } = check.question;
  const { id, owner, label, architecture } = reference.query;
  const input = describeImagesInput(check.wide ? { owner, architecture } : reference.query);
  const answer = await client
    .send(new DescribeImagesCommand(input))
    .catch(answerTo(/^InvalidAMIID\./, { Images: [] }));
  const images = ImagesNewestFirst.parse(answer);
  const [image] = images;
  if (check.wide || !image) {
    const noun = id ? "image" : `available ${architecture} image of the owner ${owner} for`;
    const remedy = id ? `${CORRECT_IMAGE}; an id holds in one region only` : CORRECT_IMAGE;
    // A publisher has tens of thousands of images, so only the account's own are listed.
    const isListable = owner === "self" && !label;
    const names = images.map(({ Name }) => Name);
    return missing(check, noun, remedy, isListable && !check.wide ? undefined : names);
  }
  const found = { resolved: resolvedOf(image) };
  if (image.State !== "available") return failed(`it is ${image.State}: wait for it, or ${CORRECT_IMAGE}`);
  const wrongArchitecture = misfit(`${image.Architecture}`, architectures);
  if (wrongArchitecture) return wrongArchitecture;
  if (Date.parse(image.DeprecationTime ?? "") <= now)
    return warned(`${image.ImageId} is deprecated: choose a newer image`, found);
  return passed(`${image.ImageId} is ${image.Name}, for ${image.Architecture}`, found);
}

async function probeKey(client: EC2Client, check: Check): Promise<Verdict> {
  const answer = KeyPairs.parse(await client.send(new DescribeKeyPairsCommand({})));
  const names = answer.KeyPairs.map(({ KeyName }) => KeyName);
  return names.includes(check.subject)
    ? passed("the region has this key pair")
    : missing(check, "key pair", "import it to the region, or correct ssh_key_name", names);
}
