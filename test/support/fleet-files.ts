import { ec2Catalogue } from "../../src/simulator/cloud.ts";

export const CLOUDS = ["hetzner", "ec2"];

export const PROVIDERS = {
  hetzner: { kind: "hetzner", endpoint: "http://127.0.0.1:9/v1" },
  ec2: { kind: "ec2", region: "eu-central-1", endpoint: "http://127.0.0.1:9" },
};

const SPECS = {
  hetzner: { plan: "cx23", zone: "fsn1", storage_os: "debian-12" },
  ec2: { plan: "t3.micro", storage_os: ec2Catalogue.ownImage.id },
};

export const auto = (def, keys = {}) => ({ def, mode: "auto", ...keys });

/** A pool named `web`, with a count that is a number or a whole rule. Other slots go in `scale`. */
export function poolOn(cloud, count, { max = 10, scale, ...keys } = {}) {
  const rule = typeof count === "number" ? auto(count) : count;
  return {
    hostname: "web",
    provider: cloud,
    ...SPECS[cloud],
    scale: { default: rule, max: { def: max }, ...scale },
    ...keys,
  };
}

export function fleetOf(pools, keys = {}) {
  return { main_name: "shop", providers: PROVIDERS, servers: [pools].flat(), ...keys };
}
