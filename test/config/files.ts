import { formatFinding } from "../../src/config/finding.ts";
import { parseFleet } from "../../src/config/read-fleet.ts";

/** A Monday. */
export const NOW = Date.parse("2027-01-04T00:00Z");

/** Four lines, so a pool's own keys start on line 7. */
export const HEAD = `main_name: shop
providers: { hetzner: { kind: hetzner } }
calendars: { holidays: [2027-01-06, 2027-12-24..2027-12-26] }
servers:
`;

export function read(file, options = {}) {
  const text = typeof file === "string" ? file : JSON.stringify(file);
  return parseFleet("fleet.yaml", new TextEncoder().encode(text), { now: NOW, ...options });
}

export function accepted(file, options = {}) {
  const result = read(file, options);
  if (!result.ok) throw new Error(result.errors.map(formatFinding).join("\n"));
  return result;
}

export function errorsOf(file, options = {}) {
  const result = read(file, options);
  if (result.ok) throw new Error("the file was accepted");
  return result.errors;
}

/** A file with the one pool `web`, which has these lines of YAML. */
export function withPool(...lines) {
  const keys = ["plan: cx23", ...lines, "ssh_key_name: ops"];
  return `${HEAD}  - hostname: web\n${keys.map((line) => `    ${line}\n`).join("")}`;
}

export const withScale = (scale, ...lines) => withPool(`scale: { ${scale} }`, ...lines);

export const web = (file, options = {}) => accepted(file, options).fleet.pools.get("web");

export const poolWith = (scale, ...lines) => web(withScale(scale, ...lines));

export const EXAMPLE = `main_name: shop
providers:
  cloud: { kind: hetzner }
  aws: { kind: ec2, region: eu-west-1 }
defaults:
  time_zone: Europe/Lisbon
  ssh_key_name: ops
  lock: false
  scale: { max: { def: 20 } }
calendars:
  closed: [2027-08-09..2027-08-20, 2027-12-25]
servers:
  - hostname: web
    provider: cloud
    plan: cx23
    time_zone: UTC
    labels: { use: web }
    scale:
      default: { def: 3, mode: auto }
      up:
        - { def: +4, mode: auto, from: Mon-Sat 07:30, to: "19:00", except: closed, lead: 5m }
        - { name: sale, def: 15, mode: ondemand, expire: 3h }
      down: { def: 50%, from: 0 1 * * *, to: 5am }
      min: { def: 1 }
  - hostname: batch
    provider: aws
    plan: t4g.small
    scale:
      default: { def: 2, from: 2027-01-01, to: 2027-06-30 }
      fallback: { def: 0 }
`;
