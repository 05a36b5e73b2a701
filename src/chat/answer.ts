import type { Platform } from "../config/chat.ts";
import { Refusal } from "../fleet/commands/refusal.ts";
import type { Watch } from "../fleet/watchdog.ts";
import type { Delivery } from "../hooks/sender.ts";
import { payloadFor, postOf } from "../messages/payloads.ts";
import { digestOf } from "../text/digest.ts";
import { messageOf } from "../text/words.ts";
import { SECOND } from "../time/units.ts";
import { converse, privately, type Reply } from "./conversation.ts";
import { discord } from "./discord.ts";
import type { Edge, Said } from "./edge.ts";
import { mattermost } from "./mattermost.ts";
import { slack } from "./slack.ts";

export const EDGES: Record<Platform, Edge> = { slack, discord, mattermost };

export interface ChatHost extends Pick<Watch, "fleets" | "fetch" | "log"> {
  secret(name: string): string | undefined;
  /** Lets work go on after the answer. */
  inBackground(work: Promise<unknown>): void;
}

/** Platforms wait three seconds, and some of that goes on the way. */
const PATIENCE_MS = 2.2 * SECOND;
const POST_TIMEOUT_MS = 10 * SECOND;

const SLOW = privately({
  title: "This is taking long, and may yet take effect. Check /scale status before you repeat it",
});
const FAILED = privately({
  title: "The controller failed, and its log has the cause. Check /scale status before you repeat this",
});

/** The body of the HTTP answer to a verified delivery, if it is to have one. */
export async function answer(
  host: ChatHost,
  platform: Platform,
  delivery: Delivery,
): Promise<object | undefined> {
  const edge = EDGES[platform];
  const said = edge.read(delivery, host.secret);
  if (said instanceof Refusal) return said;
  if ("probe" in said) return said.probe;

  const payloadOf = ({ message, isPrivate }: Reply) =>
    payloadFor(platform, message, { offers: "button", isPrivate });
  const coming = replyTo(host, platform, said, delivery);
  const prompt = await within(PATIENCE_MS, coming);
  const body = edge.answerWith(payloadOf(prompt ?? SLOW), said);
  if (!prompt || !body)
    host.inBackground(coming.then((reply) => post(host, platform, said, payloadOf(reply))));
  return body;
}

async function replyTo(
  host: ChatHost,
  platform: Platform,
  said: Said,
  { body, now }: Delivery,
): Promise<Reply> {
  const { team, user, place, text, isButton, replies } = said;
  if (!team)
    return privately({
      title: "Roles belong to a server or a workspace, so use /scale in one of its channels",
    });
  // People can change their names, so the id goes with it.
  const name = said.name?.replace(/[^\p{L}\p{N}._-]/gu, "").slice(0, 40);
  const actor = `${platform}:${user}${name ? ` (${name})` : ""}`;
  try {
    const address = replies && { platform, url: replies.url, until: now + replies.openMs };
    // Each platform puts an id of its own into every command.
    const receipt = `chat ${await digestOf(body)}`;
    const command = { asker: { platform, team, user }, actor, receipt, address, place, text, isButton };
    const reply = await converse(host.fleets, command, now);
    if (reply.isForbidden)
      host.log({
        level: "warn",
        kind: "refused",
        actor,
        request: `POST /chat/${platform}`,
        message: reply.message.title,
      });
    return reply;
  } catch (error) {
    host.log({ level: "error", request: `POST /chat/${platform}`, actor, message: messageOf(error) });
    return FAILED;
  }
}

async function within<Value>(ms: number, work: Promise<Value>): Promise<Value | undefined> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const timeout = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  return Promise.race([work, timeout]).finally(() => clearTimeout(timer ?? 0));
}

/** The error is not quoted, as it may repeat the URL, which is a credential. */
async function post(
  { fetch, log }: ChatHost,
  platform: Platform,
  { replies }: Said,
  payload: object,
): Promise<void> {
  if (!replies) return;
  const warn = (cause: string) =>
    log({ level: "warn", kind: "notice", message: `a reply in ${platform} failed: ${cause}` });
  try {
    const signal = AbortSignal.timeout(POST_TIMEOUT_MS);
    const response = await fetch(
      new Request(postOf(platform, replies.url, JSON.stringify(payload)), { signal }),
    );
    await response.body?.cancel();
    if (!response.ok) warn(`it answers HTTP ${response.status}`);
  } catch {
    warn("it gives no answer");
  }
}
