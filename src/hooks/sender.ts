// Callers that have no token of ours, and prove themselves with a secret that both sides know.
import { MINUTE, SECOND } from "../time/units.ts";

export interface Delivery {
  headers: Headers;
  /** As it arrived, since that is what is signed. */
  body: Uint8Array;
  now: number;
}

export interface Sender {
  secret: string;
  /** Why the secret's value cannot be right. */
  flawOf?(secret: string): string | undefined;
  /** Whether it is an unsigned test of the connection, which wants only a 200. */
  isKnock?(delivery: Delivery): boolean;
  /** Why the delivery is not believed. */
  doubt(delivery: Delivery, secret: string): Promise<string | undefined>;
}

const FRESH_MS = 5 * MINUTE;

export function stalenessOf(timestamp: string, now: number): string | undefined {
  const isFresh = Math.abs(now - Number(timestamp) * SECOND) <= FRESH_MS;
  return isFresh ? undefined : "the request's timestamp is over five minutes from the controller's clock";
}

export function formOf(body: Uint8Array): Record<string, string> {
  return Object.fromEntries(new URLSearchParams(new TextDecoder().decode(body)));
}
