import { stringify } from "yaml";

/** Quoted so that YAML 1.1 readers, too, take `18:00` and `no` as text. */
export function toYaml(data: unknown): string {
  return stringify(data, { compat: "yaml-1.1", aliasDuplicateObjects: false });
}
