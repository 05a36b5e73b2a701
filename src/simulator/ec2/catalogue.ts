import type { Labels } from "../model.ts";

// Ids are invented and the same in every region. Only the publishers' account ids are real.

type Architecture = "x86_64" | "arm64";

export interface Image {
  id: string;
  name: string;
  owner: string;
  architecture: Architecture;
  createdAt: string;
  tags: Labels;
}

const owners = {
  self: "123456789012",
  debian: "136693071363",
  canonical: "099720109477",
  stranger: "999999999999",
};

function image(serial: number, name: string, owner: string, day: string, tags: Labels = {}): Image {
  const architecture = name.includes("arm64") ? "arm64" : "x86_64";
  const id = `ami-${`${serial}`.padStart(17, "0")}`;
  return { id, name, owner, architecture, createdAt: `${day}T00:00:00.000Z`, tags };
}

const publishedSeries = ["amd64", "arm64"].flatMap((architecture) => [
  { prefix: `debian-12-${architecture}`, owner: owners.debian },
  { prefix: `debian-13-${architecture}`, owner: owners.debian },
  { prefix: `ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-${architecture}-server`, owner: owners.canonical },
]);

// The newest build is in the middle, so taking the first or the last match picks a wrong one.
const publishedImages = ["2026-03-01", "2026-09-01", "2026-06-01"]
  .flatMap((day) => publishedSeries.map((series) => ({ ...series, day })))
  .map(({ prefix, owner, day }, index) =>
    image(index + 1, `${prefix}-${day.replaceAll("-", "")}`, owner, day),
  );

/** Its data volume is set to outlive the instance. */
const ownImage = image(100, "web-20260801", owners.self, "2026-08-01", { role: "web" });
const lookAlikeImage = image(999, "debian-12-amd64-20261201", owners.stranger, "2026-12-01");

function instanceTypes(architecture: Architecture, burstableFamily: string, families: string[]) {
  const sizes = ["large", "xlarge", "2xlarge"];
  return [
    ...["nano", "micro", "small", "medium", ...sizes].map((size) => `${burstableFamily}.${size}`),
    ...families.flatMap((family) => sizes.map((size) => `${family}.${size}`)),
  ].map((name) => ({ name, architecture }));
}

export const ec2Catalogue = {
  owners,
  vpcId: "vpc-00000000000000001",
  /** A zone's name is the region followed by its letter. */
  zoneLetters: ["a", "b", "c"],
  instanceTypes: [
    ...instanceTypes("x86_64", "t3", ["m5", "m6i", "m7i", "c5", "c6i", "c7i", "r7i"]),
    ...instanceTypes("x86_64", "t3a", ["m6a", "m7a", "c7a"]),
    ...instanceTypes("arm64", "t4g", ["m6g", "m7g", "c6g", "c7g", "r7g"]),
  ],
  /** Every other type is offered in every zone. */
  notOffered: { type: "r7g.2xlarge", zoneLetter: "b" },
  images: [...publishedImages, ownImage, lookAlikeImage],
  ownImage,
  lookAlikeImage,
  subnets: [
    { id: "subnet-0000000000000000a", name: "private-a", zoneLetter: "a" },
    { id: "subnet-0000000000000000b", name: "private-b", zoneLetter: "b" },
  ],
  securityGroups: [
    { id: "sg-00000000000000001", name: "web" },
    { id: "sg-00000000000000002", name: "ssh" },
  ],
  keyNames: ["ops"],
  instanceProfiles: [{ name: "app", arn: `arn:aws:iam::${owners.self}:instance-profile/app` }],
};
