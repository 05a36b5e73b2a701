import { type Channel, secretsOf } from "../../config/channel.ts";
import type { FleetConfig } from "../../config/model.ts";
import { isWebUrl, WEB_URL_FORM } from "../../text/url.ts";
import { listed } from "../../text/words.ts";
import type { Backoff } from "../backoff.ts";
import type { FleetState } from "../fleet.ts";
import type { Ports } from "../ports.ts";
import { channelsOf, closeDestination, destinationOf, post, updateDestination } from "./outbox.ts";

const PASSING_STRIKES = 2;

/** For a new revision. A new channel gets a first notice, which shows people that it works. */
export function reopenChannels(fleet: FleetState, next: FleetConfig, now: number): void {
  const before = channelsOf(fleet).map(({ name }) => name);
  for (const name of before)
    if (!next.channels.some((channel) => channel.name === name)) closeDestination(fleet, name);
  for (const { name, about, pools } of next.channels) {
    // Applying is also how people say that they have mended the cause of a failure.
    const { backoff } = destinationOf(fleet, name);
    if (backoff) updateDestination(fleet, name, { backoff: { ...backoff, until: now } });
    if (before.includes(name)) continue;
    const title = `${next.name}: tidescale will post here about ${listed(about)}${pools ? ` of ${listed(pools)}` : ""}`;
    post(fleet, name, { kind: "welcome", title }, now);
  }
}

/** Why a channel gets nothing, once that is more than a passing failure. */
export function troubleOf(channel: string, backoff: Backoff | undefined): string | undefined {
  return backoff && backoff.strikes > PASSING_STRIKES
    ? `cannot notify ${channel}: ${backoff.message}`
    : undefined;
}

export function channelProblems(fleet: FleetState): string[] {
  return channelsOf(fleet).flatMap(({ name }) => troubleOf(name, destinationOf(fleet, name).backoff) ?? []);
}

/** Why nothing can even be sent. */
export function obstacleTo(channel: Channel, secret: Ports["secret"]): string | undefined {
  const names = secretsOf(channel).map(([name]) => name);
  const missing = names.find((name) => !secret(name));
  if (missing) return `the controller has no secret ${missing}`;
  const isMalformed = names.includes(channel.url_secret) && !isWebUrl(secret(channel.url_secret) ?? "");
  return isMalformed ? `the secret ${channel.url_secret} is not ${WEB_URL_FORM}` : undefined;
}
