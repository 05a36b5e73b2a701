// A message as each platform takes it, in a reply or through a webhook.
import { version } from "../../package.json";
import type { Platform } from "../config/chat.ts";
import { fitted, type Message, type Offer, type OfferForm, typedForm } from "./message.ts";

const SLACK_SECTION = 3_000;
const DISCORD_CONTENT = 2_000;
/** Older servers take no more. */
const MATTERMOST_POST = 4_000;
const DISCORD = { row: 1, button: 2, secondary: 2, ephemeral: 64, noEmbeds: 4 };

export interface Manner {
  offers: OfferForm;
  /** Set for a reply: whether only the asker sees it. */
  isPrivate?: boolean;
}

export function payloadFor(platform: Platform, message: Message, manner: Manner): object {
  const { offers = [] } = message;
  const asButtons = manner.offers === "button" && platform !== "mattermost";
  const typed = asButtons
    ? []
    : offers.map((offer) => `${offer.label}: \`${typedForm(offer, manner.offers)}\``);
  return { slack, discord, mattermost }[platform](message, asButtons ? offers : [], typed, manner);
}

type Payload = (message: Message, buttons: Offer[], typed: string[], manner: Manner) => object;

/** Slack has no escape for its markup, so the text goes in as plain text. */
const slack: Payload = (message, buttons, typed, manner) => {
  const { title, lines } = fitted(message, SLACK_SECTION, withEntities);
  const text = [title, ...lines].join("\n");
  const plain = (words: string) => ({ type: "plain_text", text: words, emoji: false });
  const elements = buttons.map(({ label, command }, index) => ({
    type: "button",
    action_id: `offer-${index}`,
    text: plain(label),
    value: command,
  }));
  return {
    ...visibility(manner),
    text,
    mrkdwn: false,
    unfurl_links: false,
    // The answer to a button would otherwise take the place of the message that has the button.
    replace_original: false,
    blocks: [
      { type: "section", text: plain(text) },
      ...(typed.length > 0
        ? [{ type: "section", text: { type: "mrkdwn", text: typed.join("\n"), verbatim: true } }]
        : []),
      ...(elements.length > 0 ? [{ type: "actions", elements }] : []),
    ],
  };
};

const discord: Payload = (message, buttons, typed, { isPrivate }) => {
  const components = buttons.map(({ label, command }) => ({
    type: DISCORD.button,
    style: DISCORD.secondary,
    label,
    custom_id: command,
  }));
  return {
    content: markdown(message, typed, DISCORD_CONTENT),
    allowed_mentions: { parse: [] },
    flags: DISCORD.noEmbeds | (isPrivate ? DISCORD.ephemeral : 0),
    components: components.length > 0 ? [{ type: DISCORD.row, components }] : undefined,
  };
};

const mattermost: Payload = (message, _, typed, manner) => ({
  ...visibility(manner),
  text: markdown(message, typed, MATTERMOST_POST),
  skip_slack_parsing: true,
});

function visibility({ isPrivate }: Manner) {
  return isPrivate === undefined ? {} : { response_type: isPrivate ? "ephemeral" : "in_channel" };
}

function withEntities(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** No line starts with users' text, so only markup within a line needs escaping. */
function markdown(message: Message, typed: string[], room: number): string {
  const escaped = (text: string) => text.replace(/[\\`*_~|[\]<>&$]/g, "\\$&");
  const { title, lines } = fitted(message, room - typed.join("\n").length, escaped);
  return [`**${title}**`, ...lines, ...typed].join("\n");
}

export function postOf(
  to: Platform | "webhook",
  url: string,
  body: string,
  headers: Record<string, string> = {},
): Request {
  // Discord may block a call that does not name itself in this form.
  const agent = to === "discord" ? `DiscordBot (tidescale, ${version})` : `tidescale/${version}`;
  return new Request(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "User-Agent": agent, ...headers },
    body,
    redirect: "manual",
  });
}
