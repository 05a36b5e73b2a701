import { timingSafeEqual } from "hono/utils/buffer";
import { PLATFORM_SECRETS } from "../config/chat.ts";
import { parseBody, Refusal } from "../fleet/commands/refusal.ts";
import { formOf } from "../hooks/sender.ts";
import { isWebUrl } from "../text/url.ts";
import { MINUTE } from "../time/units.ts";
import { type Edge, SlashCommand } from "./edge.ts";

export const mattermost: Edge = {
  secret: PLATFORM_SECRETS.mattermost,

  flawOf(secret) {
    const tokens = tokensIn(secret);
    if (tokens.some(({ token }) => !token)) return "names a team without its token";
    const isAmbiguous = tokens.length > 1 && tokens.some(({ team }) => !team);
    return isAmbiguous ? "has several tokens, so each must be written as TEAM_ID:TOKEN" : undefined;
  },

  async doubt({ headers, body }, secret) {
    const form = formOf(body);
    const sent = /^token +(.+)$/i.exec(headers.get("Authorization") ?? "")?.[1] ?? form.token ?? "";
    const own = tokensIn(secret).filter(({ team }) => !team || team === form.team_id);
    const matches = await Promise.all(own.map(({ token }) => timingSafeEqual(token, sent)));
    return matches.includes(true) ? undefined : `the token is not this team's in ${this.secret}`;
  },

  read({ body }, setting) {
    const command = parseBody(SlashCommand, formOf(body));
    if (command instanceof Refusal) return command;
    const {
      team_id: team,
      user_id: user,
      user_name: name,
      channel_id: place,
      text,
      response_url: url = "",
    } = command;
    // Nothing signs the URL, so it must be on the server that an admin has named.
    const server = setting("MATTERMOST_URL") ?? "";
    const isOwn = isWebUrl(url) && isWebUrl(server) && new URL(url).origin === new URL(server).origin;
    return {
      team,
      user,
      name,
      place,
      text,
      isButton: false,
      replies: isOwn ? { url, openMs: 30 * MINUTE } : undefined,
    };
  },

  answerWith: (payload) => payload,
};

/** Each team's command has a token of its own, which must not speak for another team. */
function tokensIn(secret: string): { team?: string; token: string }[] {
  return (secret.match(/[^\s,]+/g) ?? []).map((entry) => {
    const [token = "", team] = entry.split(":").reverse();
    return { team, token };
  });
}
