import "../support/instant-crypto.ts";
import { poolOn } from "../support/fleet-files.ts";
import { INBOX } from "../support/inbox.ts";
import { Rig } from "../support/rig.ts";
import { buttonsOf, CHAT, isPrivate, Senders, wordsOf } from "../support/senders.ts";

export const LAUNCH = { name: "launch", def: 8, mode: "ondemand" };
export const web = (keys = {}) => poolOn("hetzner", 2, { scale: { up: LAUNCH }, ...keys });

/** A running rig whose fleet admits each platform's operator and viewer. */
export async function chatRig(pools = web(), { file = {}, ...options } = {}) {
  const rig = await Rig.running(pools, { ...options, file: { chat: CHAT, ...file } });
  rig.inbox.posts.length = 0;
  rig.inbox.sent.length = 0;
  const senders = new Senders(INBOX, rig.clock.now);
  const heard = (path) => rig.inbox.at(path).map(({ body }) => wordsOf(body));

  /** Gives the reply, wherever the platform wants it, and `later()` for the words of what follows it. */
  async function say(text, { platform = "slack", ...manner } = {}) {
    const sent = senders.say(platform, text, manner);
    const answer = await rig.deliver(sent);
    await rig.wait(0);
    const payload = answer.body || rig.inbox.at(sent.replyPath)[0].body;
    const later = () => heard(sent.replyPath).slice(answer.body ? 0 : 1);
    return {
      sent,
      payload,
      words: wordsOf(payload),
      buttons: buttonsOf(payload),
      isPrivate: isPrivate(payload),
      later,
    };
  }
  return { rig, senders, say, heard };
}
