// What a region has, apart from images and networks.
import type { Ec2Call } from "./call.ts";
import { ec2Catalogue as catalogue } from "./catalogue.ts";
import { Ec2Refusal } from "./errors.ts";
import { parseFilters } from "./filters.ts";

export function describeInstanceTypes({ query }: Ec2Call) {
  const names = query.allowOnly(["InstanceType"]).texts("InstanceType");
  const types = catalogue.instanceTypes.filter(({ name }) => names.length === 0 || names.includes(name));
  const unknown = names.filter((name) => !types.some((type) => type.name === name));
  if (unknown.length > 0) throw new Ec2Refusal("InvalidInstanceType", `No such instance types: ${unknown}`);
  return {
    instanceTypeSet: types.map(({ name, architecture }) => ({
      instanceType: name,
      processorInfo: { supportedArchitectures: [architecture] },
    })),
  };
}

export function describeInstanceTypeOfferings({ query, region }: Ec2Call) {
  query.allowOnly(["LocationType", "Filter"]);
  const locationType = query.choice("LocationType", ["region", "availability-zone"]) ?? "region";
  const passes = parseFilters<{ name: string }>(query, () => ({}), { "instance-type": (type) => type.name });
  return {
    instanceTypeOfferingSet: catalogue.instanceTypes.filter(passes).flatMap(({ name }) => {
      const locations = locationType === "region" ? [region] : zonesOffering(name, region);
      return locations.map((location) => ({ instanceType: name, locationType, location }));
    }),
  };
}

export function zonesOffering(type: string, region: string): string[] {
  const { zoneLetters, notOffered } = catalogue;
  const letters = zoneLetters.filter(
    (letter) => type !== notOffered.type || letter !== notOffered.zoneLetter,
  );
  return letters.map((letter) => region + letter);
}

export function describeAvailabilityZones({ query, region }: Ec2Call) {
  query.allowOnly(["AllAvailabilityZones"]);
  return {
    availabilityZoneInfo: catalogue.zoneLetters.map((letter) => ({
      zoneName: region + letter,
      zoneState: "available",
      regionName: region,
      optInStatus: "opt-in-not-required",
    })),
  };
}

export function describeKeyPairs({ query }: Ec2Call) {
  query.allowOnly([]);
  return { keySet: catalogue.keyNames.map((keyName) => ({ keyName })) };
}
