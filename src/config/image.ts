import { Fault } from "../text/fault.ts";
import { tooLong } from "../text/too-long.ts";
import { quote, suggest } from "../text/words.ts";

/** Which image to boot. Of several that match, the newest. */
export interface ImageQuery {
  name?: string;
  arch?: "x86_64" | "arm64";
  /** EC2 only: an account id, `self` or `amazon`. */
  owner?: string;
  /** `key=value`: a Hetzner label or an EC2 tag. */
  label?: string;
}

export const DEFAULT_IMAGE_QUERY = "name: debian-12 | arch: x86_64";

const LONGEST_QUERY = 1_000;
const FIELDS = ["name", "arch", "owner", "label"];
const ARCHITECTURES = new Map<string, ImageQuery["arch"]>([
  ["x86_64", "x86_64"],
  ["x86", "x86_64"],
  ["amd64", "x86_64"],
  ["arm64", "arm64"],
  ["arm", "arm64"],
  ["aarch64", "arm64"],
]);

/** Reads `storage_os_find`: `name: debian-12 | arch: x86_64`. */
export function parseImageQuery(written: string): ImageQuery | Fault {
  const overlong = tooLong(written, LONGEST_QUERY);
  if (overlong) return overlong;
  const fields = new Map<string, string>();
  for (const part of written.split(/\\?\|/).filter((item) => item.trim())) {
    const [, field = "", value] = /^(\w+) *[:=] *(\S.*)$/.exec(part.trim()) ?? [];
    const key = field.toLowerCase();
    if (!value) return new Fault(`${quote(part.trim())} is not of the form field: value`);
    if (!FIELDS.includes(key)) return new Fault(`unknown field ${quote(key)}${suggest(key, FIELDS)}`);
    if (fields.has(key)) return new Fault(`the field ${key} is given twice`);
    fields.set(key, value);
  }
  const { name, arch, owner, label } = Object.fromEntries(fields);
  if (!name && !label) return new Fault("needs a name or a label to look for");
  if (label && !/^[^=]+=[^=]+$/.test(label)) return new Fault(`the label ${quote(label)} must be key=value`);
  const architecture = ARCHITECTURES.get(arch?.toLowerCase() ?? "");
  if (arch && !architecture) return new Fault(`the arch ${quote(arch)} must be x86_64 or arm64`);
  return { name, arch: architecture, owner, label };
}
