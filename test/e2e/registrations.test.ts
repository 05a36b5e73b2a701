// What infra/ tells Slack and Discord must be what the product takes.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { api } from "../../src/api/app.ts";
import { discord } from "../../src/chat/discord.ts";
import { typedForm } from "../../src/messages/message.ts";
import { Senders } from "../support/senders.ts";

const [SLASH_COMMAND] = typedForm({ label: "", command: "", cli: "" }, "chat").split(" ");
const senders = new Senders("http://127.0.0.1:9");

test("Slack's manifest has the command that notices name, and sends it and buttons to the route for Slack", () => {
  const { features, settings, oauth_config } = parse(readFileSync("infra/slack/manifest.yaml", "utf8"));
  const { path } = senders.say("slack", "status");
  const url = `https://tidescale.example.com${path}`;
  expect(api.routes).toContainEqual(expect.objectContaining({ method: "POST", path }));
  expect(features.slash_commands).toMatchObject([{ command: SLASH_COMMAND, url, should_escape: false }]);
  expect(settings.interactivity).toEqual({ is_enabled: true, request_url: url });
  expect(oauth_config.scopes).toEqual({ bot: ["commands", "incoming-webhook"] });
});

test("Discord's registration has that command too, with the option that the product reads", () => {
  const commands = JSON.parse(readFileSync("infra/discord/commands.json", "utf8"));
  const { body } = senders.say("discord", "web 5");
  const { name, type, options } = JSON.parse(body).data;
  expect(`/${name}`).toBe(SLASH_COMMAND);
  expect(commands).toMatchObject([
    { name, type, options: options.map(({ name, type }) => ({ name, type, required: true })) },
  ]);
  expect(discord.read({ body: new TextEncoder().encode(body) }, () => undefined)).toMatchObject({
    text: "web 5",
  });
});
