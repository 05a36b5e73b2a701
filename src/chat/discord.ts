import * as z from "zod";
import { DISCORD_API } from "../config/channel.ts";
import { PLATFORM_SECRETS } from "../config/chat.ts";
import { parseJson, Refusal } from "../fleet/commands/refusal.ts";
import { stalenessOf } from "../hooks/sender.ts";
import { hasEd25519 } from "../text/signature.ts";
import { MINUTE } from "../time/units.ts";
import { type Edge, Id } from "./edge.ts";

const INCOMING = { ping: 1, command: 2, button: 3 } as const;
const ANSWER = { pong: 1, message: 4 };

const User = z.object({ id: Id, username: z.string().optional() });
const common = {
  application_id: Id,
  token: z.string().max(2_000),
  guild_id: Id.optional(),
  channel_id: Id.optional(),
  member: z.object({ user: User }).optional(),
  user: User.optional(),
};

const Interaction = z.discriminatedUnion("type", [
  z.object({ type: z.literal(INCOMING.ping) }),
  z.object({
    type: z.literal(INCOMING.command),
    ...common,
    data: z.object({ options: z.array(z.object({ value: z.string() })).default([]) }),
  }),
  z.object({ type: z.literal(INCOMING.button), ...common, data: z.object({ custom_id: z.string() }) }),
]);

export const discord: Edge = {
  secret: PLATFORM_SECRETS.discord,

  flawOf: (key) =>
    /^[\da-f]{64}$/i.test(key) ? undefined : "is not the application's public key, which has 64 hex digits",

  async doubt({ headers, body, now }, key) {
    const timestamp = headers.get("X-Signature-Timestamp") ?? "";
    if (await hasEd25519(headers.get("X-Signature-Ed25519") ?? "", key, timestamp, body))
      return stalenessOf(timestamp, now);
    return `X-Signature-Ed25519 does not match the body and ${this.secret}`;
  },

  read({ body }, setting) {
    const interaction = parseJson(Interaction, body);
    if (interaction instanceof Refusal) return interaction;
    if (interaction.type === INCOMING.ping) return { probe: { type: ANSWER.pong } };
    const { application_id, token, guild_id, channel_id, member, user = member?.user, data } = interaction;
    if (!user) return new Refusal("invalid", "the interaction names no user");
    const api = (setting("DISCORD_API_URL") ?? DISCORD_API).replace(/\/+$/, "");
    return {
      team: guild_id ?? "",
      user: user.id,
      name: user.username,
      place: channel_id,
      text: "custom_id" in data ? data.custom_id : data.options.map(({ value }) => value).join(" "),
      isButton: interaction.type === INCOMING.button,
      replies: { url: `${api}/webhooks/${application_id}/${encodeURIComponent(token)}`, openMs: 15 * MINUTE },
    };
  },

  answerWith: (data) => ({ type: ANSWER.message, data }),
};
