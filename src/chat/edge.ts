// What differs between platforms: the proof, the shape of a command, and the way back.
import * as z from "zod";
import type { Refusal } from "../fleet/commands/refusal.ts";
import type { Delivery, Sender } from "../hooks/sender.ts";

export interface Edge extends Sender {
  /** A `probe` is the platform checking the URL, and holds the answer that it wants. */
  read(delivery: Delivery, setting: (name: string) => string | undefined): Said | { probe: object } | Refusal;
  /** The body of the HTTP answer that shows a message. Undefined where that has to go to the reply address. */
  answerWith(payload: object, said: Said): object | undefined;
}

export interface Said {
  team: string;
  user: string;
  name?: string;
  /** The id of the channel that it was said in. */
  place?: string;
  text: string;
  isButton: boolean;
  /** Where later answers go, and for how long. */
  replies?: { url: string; openMs: number };
}

export const Id = z.string().regex(/^\w{1,64}$/);

/** The form of a slash command, which Mattermost has in common with Slack. */
export const SlashCommand = z.object({
  team_id: Id,
  user_id: Id,
  channel_id: Id.optional(),
  user_name: z.string().optional(),
  text: z.string().default(""),
  response_url: z.string().max(2_000).optional(),
});
