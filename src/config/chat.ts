// Who may act from chat.
import type * as z from "zod";
import { quote } from "../text/words.ts";
import { choice, mapOf, matching, oneOrMany, optional, section } from "./fields.ts";

export const PLATFORMS = ["slack", "discord", "mattermost"] as const;
export type Platform = (typeof PLATFORMS)[number];

/** The secret that proves who has sent a request. */
export const PLATFORM_SECRETS = {
  slack: "SLACK_SIGNING_SECRET",
  discord: "DISCORD_PUBLIC_KEY",
  mattermost: "MATTERMOST_TOKEN",
  github: "GITHUB_WEBHOOK_SECRET",
} as const;

const CHAT_ROLES = ["viewer", "operator"] as const;
export type ChatRole = (typeof CHAT_ROLES)[number];

/** A Slack workspace, a Discord server or a Mattermost team. */
export interface Team {
  platform: Platform;
  id: string;
  users: Map<string, ChatRole>;
}

type Form = [pattern: RegExp, words: string];

const SLACK_TEAM: Form = [/^[TE][A-Z\d]{1,30}$/, "the workspace's id, such as T024BE7LD"];
const SLACK_USER: Form = [/^[UW][A-Z\d]{1,30}$/, "a member id, such as U012AB3CD"];
export const DISCORD_ID: Form = [/^\d{1,20}$/, "a Discord id, which has only digits"];
const MATTERMOST_ID: Form = [/^[a-z\d]{26}$/, "a Mattermost id, which has 26 letters and digits"];

/** Ids and never names, which people can change and so take over. */
function usersWith([pattern, words]: Form) {
  return mapOf(choice(CHAT_ROLES))
    .superRefine((users, context) => {
      for (const user of Object.keys(users).filter((id) => !pattern.test(id))) {
        const message = `${quote(user)} must be ${words}; /scale help tells people theirs`;
        context.addIssue({ code: "custom", message, path: [user] });
      }
    })
    .default({});
}

export const SlackTeam = section({ team: matching(...SLACK_TEAM), users: usersWith(SLACK_USER) });
export const DiscordGuild = section({ guild: matching(...DISCORD_ID), users: usersWith(DISCORD_ID) });
const MattermostTeam = section({ team: matching(...MATTERMOST_ID), users: usersWith(MATTERMOST_ID) });

export const Chat = section({
  slack: optional(oneOrMany(SlackTeam)),
  discord: optional(oneOrMany(DiscordGuild)),
  mattermost: optional(oneOrMany(MattermostTeam)),
});

export function teamsOf(chat: z.output<typeof Chat> = {}): Team[] {
  return PLATFORMS.flatMap((platform) =>
    (chat[platform] ?? []).map((entry) => ({
      platform,
      id: "guild" in entry ? entry.guild : entry.team,
      users: new Map(Object.entries(entry.users)),
    })),
  );
}

export function platformsOf(teams: Team[] = []): Platform[] {
  return [...new Set(teams.map(({ platform }) => platform))];
}
