import { timingSafeEqual } from "hono/utils/buffer";
import { PLATFORM_SECRETS } from "../config/chat.ts";
import { parseBody, Refusal } from "../fleet/commands/refusal.ts";
import { formOf } from "../hooks/sender.ts";
import { isWebUrl } from "../text/url.ts";
import { MINUTE } from "../time/units.ts";
import { type Edge, SlashCommand } from "./edge.ts";

export const mattermost: Edge = {
  secret: PLATFORM_SECRETS.mattermost,

  /** Each team's command has a token of its own, so the secret can list several. */
  async doubt({ headers, body }, tokens) {
    const sent = /^token +(.+)$/i.exec(headers.get("Authorization") ?? "")?.[1] ?? formOf(body).token ?? "";
    const matches = await Promise.all(
      (tokens.match(/[^\s,]+/g) ?? []).map((token) => timingSafeEqual(token, sent)),
    );
    return matches.includes(true) ? undefined : `the token is not the one in ${this.secret}`;
  },

  read({ body }, setting) {
    const command = parseBody(SlashCommand, formOf(body));
    if (command instanceof Refusal) return command;
    const { team_id: team, user_id: user, user_name: name, text, response_url: url = "" } = command;
    // Nothing signs the URL, so it must be on the server that an admin has named.
    const server = setting("MATTERMOST_URL") ?? "";
    const isOwn = isWebUrl(url) && isWebUrl(server) && new URL(url).origin === new URL(server).origin;
    return {
      team,
      user,
      name,
      text,
      isButton: false,
      replies: isOwn ? { url, openMs: 30 * MINUTE } : undefined,
    };
  },

  answerWith: (payload) => payload,
};
