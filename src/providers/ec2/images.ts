import type { ImageQuery } from "../../config/image.ts";
import type { ServerSpec } from "../../config/model.ts";
import type { Reference } from "../provider.ts";
import { byTags, filtersOf } from "./filters.ts";

interface Family {
  alias: RegExp;
  owner: string;
  pattern(version: string, arch: string): string;
}

const debianArch = (arch: string) => (arch === "arm64" ? "arm64" : "amd64");

/** The short names that work on Hetzner too, and who publishes each on EC2. */
const FAMILIES: Family[] = [
  {
    alias: /^debian-(\d+)$/,
    owner: "136693071363",
    pattern: (version, arch) => `debian-${version}-${debianArch(arch)}-*`,
  },
  {
    alias: /^ubuntu-(\d\d\.\d\d)$/,
    owner: "099720109477",
    pattern: (version, arch) => `ubuntu/images/hvm-ssd*/ubuntu-*-${version}-${debianArch(arch)}-server-*`,
  },
  {
    alias: /^al(20\d\d)$/,
    owner: "amazon",
    pattern: (version, arch) => `al${version}-ami-${version}.*-${arch}`,
  },
];

const GRAVITON = /^(a1|[a-z]+\d+g[a-z-]*)\./;

/** Always with an owner, because anyone can publish an image under any name. */
export function imageReference({ image, imageQuery, plan }: ServerSpec): Reference {
  if (image && /^ami-[a-z\d]+$/.test(image)) return { kind: "image", query: { id: image } };
  // The query may be inherited from the defaults, and then says nothing about this pool's own image.
  const query: ImageQuery = image ? { name: image } : imageQuery;
  const { name, label } = query;
  const arch = query.arch ?? (GRAVITON.test(plan) ? "arm64" : "x86_64");
  const family = FAMILIES.find(({ alias }) => alias.test(name ?? ""));
  const owner = query.owner ?? family?.owner ?? "self";
  const version = family?.alias.exec(name ?? "")?.[1];
  const pattern = version && owner === family?.owner ? family.pattern(version, arch) : name;
  return { kind: "image", query: { owner, name: pattern, architecture: arch, label } };
}

export function describeImagesInput({ id, owner = "self", label, ...rest }: Reference["query"]) {
  if (id) return { ImageIds: [id] };
  const tags = byTags(label ? Object.fromEntries([label.split("=")]) : {});
  return { Owners: [owner], Filters: filtersOf({ ...rest, ...tags, state: "available" }) };
}
