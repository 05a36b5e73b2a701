import { expect, test } from "vitest";
import { parseFleet } from "../../src/config/read-fleet.ts";

const POOL = `main_name: shop
providers: { hetzner: { kind: hetzner } }
servers:
  - hostname: web
    plan: cx23
    scale: { default: { def: 2, mode: auto } }
`;
const read = (text) => parseFleet("fleet.yaml", Buffer.from(text), { now: Date.UTC(2027, 0) });

test("Discord's ids keep every digit, quoted or not, in YAML and in JSON", () => {
  const yaml = `${POOL}chat: { discord: { guild: 197038439483310087, users: { 803511102246789123: Operator } } }`;
  const json =
    '{"main_name": "shop", "chat": {"discord": [{"guild": 197038439483310087, "users": {"803511102246789123": "operator"}}]}}';
  for (const text of [yaml, json, read(yaml).document])
    expect(read(text).fleet.teams).toEqual([
      { platform: "discord", id: "197038439483310087", users: new Map([["803511102246789123", "operator"]]) },
    ]);
});

test.each([
  ["chat: { slak: { team: T1 } }", "chat.slak", 'did you mean "slack"'],
  ["chat: { slack: { users: { U1: operator } } }", "chat.slack.team", "is required"],
  ["chat: { slack: { team: T1, users: { dana: operator } } }", "chat.slack.users.dana", "a member id"],
  ["chat: { slack: { team: T1, users: { U1: admin } } }", "chat.slack.users.U1", "one of viewer, operator"],
  ["chat: { slack: { team: T1, users: [U1] } }", "chat.slack.users", "not a list"],
  ["chat: { discord: { guild: 1.97e17 } }", "chat.discord.guild", "only digits"],
  ["chat: { mattermost: { team: engineering } }", "chat.mattermost.team", "26 letters"],
  ["notify: { ops: { kind: teams } }", "notify.ops.kind", "slack, discord, mattermost or webhook"],
  ["notify: { ops: { kind: slack, about: [problem] } }", "notify.ops.about[0]", "one of proposals"],
  ["notify: { ops: { kind: slack, pools: [] } }", "notify.ops.pools", "must not be empty"],
  ["notify: { ops: { kind: slack, pools: wbe } }", "notify.ops.pools", 'did you mean "web"'],
  [
    "notify: { ops: { kind: slack, url_secret: TIDESCALE_ADMIN_TOKEN } }",
    "notify.ops.url_secret",
    "controller's own",
  ],
  ["notify: { ops: { kind: discord, token_secret: BOT } }", "notify.ops.token_secret", "also needs channel"],
  ['notify: { "#ops": { kind: slack } }', "notify.#ops", "a channel's name"],
  ["    github: { labels: linux }", "servers[0].github", "needs a max"],
  ["    warn_before: 10", "servers[0].warn_before", "has no unit"],
])("%s is refused with its line and cause", (text, path, cause) => {
  expect(read(POOL + text).errors).toMatchObject([{ line: 7, path, cause: expect.stringContaining(cause) }]);
});

test.each(["url_secret", "url"])("a webhook's URL written under %s is not repeated", (key) => {
  const { errors } = read(
    `${POOL}notify: { ops: { kind: slack, ${key}: "https://hooks.example/T0/hunter2" } }`,
  );
  expect(errors).toHaveLength(1);
  expect(JSON.stringify(errors)).not.toMatch("hunter2");
});
