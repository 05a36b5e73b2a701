import type * as z from "zod";
import { quote } from "../text/words.ts";
import { DEFAULT_IMAGE_QUERY } from "./image.ts";
import { TOO_MANY_LABELS } from "./labels.ts";
import { LIMITS } from "./limits.ts";
import type { ServerSpec } from "./model.ts";
import type { Place } from "./place.ts";
import type { ProviderConfig } from "./provider.ts";
import type { Server } from "./schemas.ts";

export type ServerData = Partial<z.output<typeof Server>>;

/** A pool's keys with `defaults` merged under them. */
export interface Merged {
  data: ServerData;
  own: Place;
  /** Where a key's value was written; where it was not, its place in the pool. */
  placeOf(key: keyof ServerData): Place;
}

const ONLY_ON = {
  firewalls: "hetzner",
  subnet: "ec2",
  security_groups: "ec2",
  instance_profile: "ec2",
} as const;

export function readSpec(pool: Merged, plan: string, provider: ProviderConfig): ServerSpec {
  const { data, own, placeOf } = pool;
  // In `defaults` these keys simply pass over the other cloud's pools.
  for (const [key, kind] of Object.entries(ONLY_ON)) {
    if (kind !== provider.kind && own.get(key).exists) {
      own.get(key).error(`applies to ${kind} only, and this pool is on ${provider.kind}`);
    }
  }
  const labels = data.labels ?? {};
  if (Object.keys(labels).length > LIMITS.labels) placeOf("labels").error(TOO_MANY_LABELS);

  // Generators print the default query on every server, and its architecture must not defeat an Arm plan.
  const isDefaultQuery = (placeOf("storage_os_find").value ?? DEFAULT_IMAGE_QUERY) === DEFAULT_IMAGE_QUERY;
  const spec: ServerSpec = {
    plan,
    zone: data.zone,
    image: data.storage_os,
    imageQuery: { ...data.storage_os_find, ...(isDefaultQuery && { arch: undefined }) },
    sshKeys: data.ssh_key_name ?? [],
    firewalls: [],
    publicIpv4: placeOf("network_public_ipv4").exists ? data.network_public_ipv4 : undefined,
    publicIpv6: data.network_public_ipv6 ?? false,
    labels,
  };
  return provider.kind === "ec2" ? onEc2(pool, spec, provider.region) : onHetzner(pool, spec);
}

/** The first of `keys` that the pool itself gives, else the first that it inherits. */
function networkOf(
  { data, own }: Merged,
  keys: ("subnet" | "network_private_id" | "network_private_name")[],
) {
  const given = keys.filter((key) => data[key] !== undefined);
  const key = given.find((candidate) => own.get(candidate).exists) ?? given[0];
  return { key, network: key && data[key] };
}

function onHetzner(pool: Merged, spec: ServerSpec): ServerSpec {
  const { key, network } = networkOf(pool, ["network_private_id", "network_private_name"]);
  if (key === "network_private_id" && !/^\d+$/.test(network ?? "")) {
    pool.placeOf(key).error("a Hetzner network's id is a number; use network_private_name for its name");
  }
  if (spec.publicIpv4 === false && !spec.publicIpv6 && !network) {
    const cause = "a Hetzner server with no public address needs a private network";
    pool.placeOf("network_public_ipv4").error(cause, "network_private_name: backend");
  }
  if (spec.sshKeys.length === 0) {
    pool.own.note("no ssh_key_name: Hetzner sets a root password on each server, and tidescale discards it");
  }
  const [plan, zone] = [spec.plan.toLowerCase(), spec.zone?.toLowerCase()];
  return { ...spec, plan, zone, network, firewalls: pool.data.firewalls ?? [] };
}

function onEc2(pool: Merged, spec: ServerSpec, region: string): ServerSpec {
  const { key, network } = networkOf(pool, ["subnet", "network_private_id", "network_private_name"]);
  if (key === "network_private_id" && !network?.startsWith("subnet-")) {
    pool
      .placeOf(key)
      .error("on EC2 this is the id of a subnet", "network_private_id: subnet-0123456789abcdef0");
  }
  const zone = spec.zone?.toLowerCase();
  if (zone && !zone.startsWith(region)) {
    pool.placeOf("zone").error(`${quote(zone)} is not a zone of ${region}`, `zone: ${region}a`);
  }
  if (spec.sshKeys.length > 1) pool.placeOf("ssh_key_name").error("EC2 takes one key");
  return {
    ...spec,
    plan: spec.plan.toLowerCase(),
    zone: zone === region ? undefined : zone,
    network,
    firewalls: pool.data.security_groups ?? [],
    instanceProfile: pool.data.instance_profile,
  };
}
