import * as z from "zod";
import { Fault } from "../text/fault.ts";
import { choice, matching, optional, parsedBy, section, wholeNumber } from "./fields.ts";
import { isMap } from "./place.ts";

// The messages never repeat what was written: a token pasted in by mistake must not reach a log.

function parseSecretName(written: string): string | Fault {
  if (/^tidescale_/i.test(written))
    return new Fault("names that start with TIDESCALE_ are the controller's own");
  const looksLikeToken = /^(AKIA|ASIA)[A-Z\d]{16}$|^[A-Za-z\d]{32,}$/.test(written);
  if (/^[a-z_]\w{0,63}$/i.test(written) && !looksLikeToken) return written;
  return new Fault("must be the name of a secret, never its value");
}

function parseEndpoint(written: string): string | Fault {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return new Fault("must be an https or http URL");
  if (url.username || url.password || url.search || url.hash) {
    return new Fault("must be a base URL, with no user, password or query");
  }
  return url.href.replace(/\/+$/, "");
}

const secret = (name: string) => parsedBy(parseSecretName).default(name);
const common = {
  endpoint: optional(parsedBy(parseEndpoint)),
  concurrency: wholeNumber(1, 200).default(6),
};

export const HetznerConfig = section({
  kind: z.literal("hetzner"),
  ...common,
  token_secret: secret("HCLOUD_TOKEN"),
});

export const Ec2Config = section({
  kind: z.literal("ec2"),
  region: matching(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, "an AWS region"),
  ...common,
  access_key_secret: secret("AWS_ACCESS_KEY_ID"),
  secret_key_secret: secret("AWS_SECRET_ACCESS_KEY"),
  session_token_secret: optional(parsedBy(parseSecretName)),
});

const kind = choice(["hetzner", "ec2", "kubernetes"]);

export const ProviderConfig = z.preprocess(
  (input) => (isMap(input) ? { ...input, kind: kind.safeParse(input.kind).data } : input),
  z.discriminatedUnion("kind", [HetznerConfig, Ec2Config], {
    error: ({ input }) =>
      isMap(input) && input.kind === "kubernetes"
        ? "Kubernetes is not supported yet; remove this provider"
        : "a provider needs a kind: hetzner or ec2",
  }),
);

export type HetznerConfig = z.output<typeof HetznerConfig>;
export type Ec2Config = z.output<typeof Ec2Config>;
export type ProviderConfig = HetznerConfig | Ec2Config;

/** Equal for two providers exactly when they are known to reach the same servers. */
export function accountOf(config: ProviderConfig): string {
  const reach = config.kind === "ec2" ? [config.region, config.access_key_secret] : [config.token_secret];
  return [config.kind, ...reach, config.endpoint ?? ""].join(" ").trim();
}

export function requiredSecrets(config: ProviderConfig): string[] {
  return config.kind === "ec2" ? [config.access_key_secret, config.secret_key_secret] : [config.token_secret];
}

/** The usual session token belongs to the usual key; sent with another key, it would get every call refused. */
export function sessionTokenSecret(config: Ec2Config): string | undefined {
  const usesUsualKey = config.access_key_secret === "AWS_ACCESS_KEY_ID";
  return config.session_token_secret ?? (usesUsualKey ? "AWS_SESSION_TOKEN" : undefined);
}

/**
 * Each secret that a provider uses, such as `HCLOUD_TOKEN as the token to Hetzner`. Its part matters too: a key that
 * only signs would travel in the clear as a session token.
 */
export function secretRoutesOf(config: ProviderConfig): string[] {
  const host = config.endpoint ?? (config.kind === "ec2" ? `EC2 in ${config.region}` : "Hetzner");
  const parts =
    config.kind === "ec2"
      ? {
          "key id": config.access_key_secret,
          key: config.secret_key_secret,
          "session token": sessionTokenSecret(config),
        }
      : { token: config.token_secret };
  return Object.entries(parts).flatMap(([part, name]) => (name ? `${name} as the ${part} to ${host}` : []));
}
