import * as z from "zod";
import { PLATFORM_SECRETS } from "../config/chat.ts";
import { parseBody, parseJson, Refusal } from "../fleet/commands/refusal.ts";
import { formOf, stalenessOf } from "../hooks/sender.ts";
import { hasHmac } from "../text/signature.ts";
import { isWebUrl } from "../text/url.ts";
import { MINUTE } from "../time/units.ts";
import { type Edge, Id, type Said, SlashCommand } from "./edge.ts";

const Press = z.object({
  type: z.literal("block_actions"),
  team: z.object({ id: Id }).nullish(),
  user: z.object({ id: Id, team_id: Id.optional(), username: z.string().optional() }),
  channel: z.object({ id: Id }).nullish(),
  response_url: SlashCommand.shape.response_url,
  actions: z.tuple([z.object({ value: z.string() })]),
});

export const slack: Edge = {
  secret: PLATFORM_SECRETS.slack,

  isKnock: ({ body }) => formOf(body).ssl_check === "1",

  async doubt({ headers, body, now }, secret) {
    const timestamp = headers.get("X-Slack-Request-Timestamp") ?? "";
    const signature = headers.get("X-Slack-Signature")?.replace(/^v0=/, "") ?? "";
    if (await hasHmac(signature, secret, `v0:${timestamp}:`, body)) return stalenessOf(timestamp, now);
    return `X-Slack-Signature does not match the body and ${this.secret}`;
  },

  read({ body }) {
    const form = formOf(body);
    if (form.payload !== undefined) return pressOf(form.payload);
    const command = parseBody(SlashCommand, form);
    if (command instanceof Refusal) return command;
    const { team_id: team, user_id: user, user_name: name, channel_id: place, text, response_url } = command;
    return {
      team,
      user,
      name,
      place,
      text: asTyped(text),
      isButton: false,
      replies: repliesAt(response_url),
    };
  },

  answerWith: (payload, { isButton }) => (isButton ? undefined : payload),
};

function pressOf(payload: string): Said | Refusal {
  const press = parseJson(Press, payload);
  if (press instanceof Refusal) return press;
  const { team, user, channel, actions, response_url } = press;
  return {
    team: team?.id ?? user.team_id ?? "",
    user: user.id,
    name: user.username,
    place: channel?.id,
    text: actions[0].value,
    isButton: true,
    replies: repliesAt(response_url),
  };
}

/** The URL is part of what Slack has signed. */
function repliesAt(url = ""): Said["replies"] {
  return isWebUrl(url) ? { url, openMs: 30 * MINUTE } : undefined;
}

/** Slack turns mentions and whatever looks like a link into `<target|label>`, and three characters into entities. */
function asTyped(text: string): string {
  return text
    .replace(
      /<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>/g,
      (_, sign, target, label) => `${sign.replace("!", "@")}${label || target}`,
    )
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&");
}
