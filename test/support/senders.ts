// Requests as Slack, Discord, Mattermost, GitHub and Alertmanager make them, signed with Node's own crypto.
// Each is `{path, body, headers}`. `receiver` is the URL of what stands for the platform's servers.
import { createHash, createHmac, createPrivateKey, createPublicKey, sign } from "node:crypto";

const ED25519_PKCS8 = "302e020100300506032b657004220420";
export const discordKeyOf = (seed) =>
  createPrivateKey({
    key: Buffer.from(ED25519_PKCS8 + createHash("sha256").update(seed).digest("hex"), "hex"),
    format: "der",
    type: "pkcs8",
  });
const DISCORD_KEY = discordKeyOf("tests");

const SLACK_SIGNING_SECRET = "slack-signing-secret-for-tests";
const MATTERMOST_TOKEN = "mattermost-token-for-tests";
const GITHUB_WEBHOOK_SECRET = "github-secret-for-tests";

export const sendersSecrets = (receiver) => ({
  SLACK_SIGNING_SECRET,
  MATTERMOST_TOKEN,
  GITHUB_WEBHOOK_SECRET,
  DISCORD_PUBLIC_KEY: Buffer.from(
    createPublicKey(DISCORD_KEY).export({ format: "jwk" }).x,
    "base64url",
  ).toString("hex"),
  DISCORD_API_URL: `${receiver}/discord`,
  MATTERMOST_URL: receiver,
  SLACK_WEBHOOK_URL: `${receiver}/channel/slack/secret-path`,
  DISCORD_WEBHOOK_URL: `${receiver}/channel/discord/secret-path`,
  MATTERMOST_WEBHOOK_URL: `${receiver}/channel/mattermost/secret-path`,
  WEBHOOK_URL: `${receiver}/channel/webhook/secret-path`,
  WEBHOOK_SIGNING_SECRET: "webhook-signing-secret-for-tests",
  DISCORD_BOT_TOKEN: "discord-bot-token-for-tests",
});

export const IDS = {
  slack: {
    team: "T024BE7LD",
    operator: "U012AB3CD",
    viewer: "U045EF6GH",
    stranger: "U099ZZ9ZZ",
    otherTeam: "T0OTHER00",
  },
  discord: {
    team: "197038439483310087",
    operator: "803511102246789123",
    viewer: "803511102246789124",
    stranger: "803511102246789125",
    otherTeam: "197038439483310088",
  },
  mattermost: {
    team: "t".repeat(26),
    operator: "o".repeat(26),
    viewer: "v".repeat(26),
    stranger: "s".repeat(26),
    otherTeam: "x".repeat(26),
  },
};

/** The `chat` key that admits the operator and the viewer of each platform. */
export const CHAT = Object.fromEntries(
  Object.entries(IDS).map(([platform, { team, operator, viewer }]) => [
    platform,
    {
      [platform === "discord" ? "guild" : "team"]: team,
      users: { [operator]: "operator", [viewer]: "viewer" },
    },
  ]),
);

const FORM = { "Content-Type": "application/x-www-form-urlencoded" };
const JSON_TYPE = { "Content-Type": "application/json" };
const formOf = (fields) => new URLSearchParams(fields).toString();
const hmac = (secret, text) => createHmac("sha256", secret).update(text).digest("hex");
const secondsOf = (at) => String(Math.floor(at / 1000));

/** Each command has a `replyPath`, under which its later answers reach the receiver. */
export class Senders {
  #receiver;
  #now;
  #count = 0;

  constructor(receiver, now = Date.now) {
    this.#receiver = receiver;
    this.#now = now;
  }

  /** `options`: `user`, `team`, `at`, `secret` (Discord: a key), and `isButton` to press one with this value. */
  say(platform, text, options = {}) {
    const { team, operator } = IDS[platform];
    const id = `${this.#now()}${++this.#count}`;
    return this[platform](text, { team, user: operator, at: this.#now(), id, ...options });
  }

  slack(text, { team, user, at, id, isButton, secret }) {
    const replyPath = `/slack/commands/${team}/${id}/reply-token`;
    const common = {
      api_app_id: "A123456",
      response_url: this.#receiver + replyPath,
      trigger_id: `${id}.738474920.8088`,
    };
    const press = {
      type: "block_actions",
      ...common,
      team: { id: team, domain: "example" },
      user: { id: user, username: "oncall", name: "oncall", team_id: team },
      channel: { id: "C2147483705", name: "ops" },
      container: { type: "message", message_ts: "1548261231.000200" },
      actions: [
        { type: "button", action_id: "offer-0", block_id: "Jq1", value: text, action_ts: `${id}.84` },
      ],
    };
    const command = {
      token: "deprecated",
      team_id: team,
      team_domain: "example",
      channel_id: "C2147483705",
      channel_name: "ops",
      user_id: user,
      user_name: "oncall",
      command: "/scale",
      text,
      is_enterprise_install: "false",
      ...common,
    };
    return {
      replyPath,
      ...this.signedBySlack(formOf(isButton ? { payload: JSON.stringify(press) } : command), at, secret),
    };
  }

  signedBySlack(body, at = this.#now(), secret = SLACK_SIGNING_SECRET) {
    const timestamp = secondsOf(at);
    const signature = `v0=${hmac(secret, `v0:${timestamp}:${body}`)}`;
    const headers = { ...FORM, "X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": signature };
    return { path: "/chat/slack", body, headers };
  }

  /** With no team, it is a direct message. */
  discord(text, { team, user, at, id, isButton, secret }) {
    const person = { id: user, username: "oncall", global_name: "On call", avatar: null };
    const interaction = {
      id,
      application_id: "771825006014889984",
      version: 1,
      token: `reply-token-${id}`,
      channel_id: "645027906669510667",
      ...(team
        ? { guild_id: team, member: { user: person, roles: [], permissions: "2147483647" } }
        : { user: person }),
      type: isButton ? 3 : 2,
      data: isButton
        ? { component_type: 2, custom_id: text }
        : {
            id: "771825006014889985",
            name: "scale",
            type: 1,
            options: [{ type: 3, name: "command", value: text }],
          },
    };
    const replyPath = `/discord/webhooks/${interaction.application_id}/${interaction.token}`;
    return { replyPath, ...this.signedByDiscord(JSON.stringify(interaction), at, secret) };
  }

  signedByDiscord(body, at = this.#now(), key = DISCORD_KEY) {
    const timestamp = secondsOf(at);
    const signature = sign(null, Buffer.from(timestamp + body), key).toString("hex");
    const headers = { ...JSON_TYPE, "X-Signature-Timestamp": timestamp, "X-Signature-Ed25519": signature };
    return { path: "/chat/discord", body, headers };
  }

  mattermost(text, { team, user, id, secret = MATTERMOST_TOKEN, server = this.#receiver }) {
    const replyPath = `/hooks/commands/reply-token-${id}`;
    const body = formOf({
      channel_id: "c".repeat(26),
      channel_name: "ops",
      command: "/scale",
      response_url: server + replyPath,
      team_domain: "example",
      team_id: team,
      text,
      token: secret,
      trigger_id: btoa(`${id}:${user}`),
      user_id: user,
      user_name: "oncall",
    });
    return {
      replyPath,
      path: "/chat/mattermost",
      body,
      headers: { ...FORM, Authorization: `Token ${secret}` },
    };
  }

  job(
    action,
    id,
    { fleet = "shop", labels = ["self-hosted", "linux"], runner = null, at = this.#now(), ...options } = {},
  ) {
    const workflow_job = {
      id,
      run_id: 2202229078,
      run_attempt: 1,
      workflow_name: "CI",
      name: "test",
      status: action,
      conclusion: action === "completed" ? "success" : null,
      created_at: new Date(at).toISOString().replace(/\.\d+/, ""),
      steps: [],
      labels,
      runner_id: runner && 7,
      runner_name: runner,
    };
    const payload = {
      action,
      workflow_job,
      repository: { id: 1296269, full_name: "example/shop" },
      sender: { id: 1 },
    };
    return this.signedByGitHub("workflow_job", payload, fleet, options);
  }

  signedByGitHub(event, payload, fleet = "shop", { secret = GITHUB_WEBHOOK_SECRET, asForm = false } = {}) {
    const body = asForm ? formOf({ payload: JSON.stringify(payload) }) : JSON.stringify(payload);
    const headers = {
      ...(asForm ? FORM : JSON_TYPE),
      "X-GitHub-Event": event,
      "X-GitHub-Delivery": `72d3162e-cc78-11e3-81ab-${String(++this.#count).padStart(12, "0")}`,
      "X-Hub-Signature-256": `sha256=${hmac(secret, body)}`,
    };
    return { path: `/hooks/github/${fleet}`, body, headers };
  }
}

/** Alertmanager's body for alerts given as `{fingerprint, startsAt, endsAt, labels}`. One with an end is resolved. */
export function notificationOf(...alerts) {
  return {
    version: "4",
    groupKey: '{}:{alertname="QueueIsLong"}',
    receiver: "tidescale",
    status: alerts.every(({ endsAt }) => endsAt) ? "resolved" : "firing",
    truncatedAlerts: 0,
    groupLabels: { alertname: "QueueIsLong" },
    commonLabels: { alertname: "QueueIsLong" },
    commonAnnotations: {},
    externalURL: "http://127.0.0.1:9093",
    alerts: alerts.map(({ fingerprint = "c6eadffa33fcdf37", startsAt, endsAt, labels }) => ({
      status: endsAt ? "resolved" : "firing",
      labels: { alertname: "QueueIsLong", ...labels },
      annotations: {},
      startsAt: new Date(startsAt).toISOString(),
      endsAt: endsAt ? new Date(endsAt).toISOString() : "0001-01-01T00:00:00Z",
      generatorURL: "",
      fingerprint,
    })),
  };
}

/** The words of a reply or a notice of any platform, without the escapes and zero-width spaces that keep them text. */
export function wordsOf(payload) {
  const { text, content = text } = payload.data ?? payload;
  return content.replaceAll("\u200b", "").replace(/\\(.)/g, "$1");
}

/** Each button's command, by its label. */
export function buttonsOf(payload) {
  const { blocks = [], components = [] } = payload.data ?? payload;
  const buttons = [...blocks, ...components].flatMap((row) => row.elements ?? row.components ?? []);
  return Object.fromEntries(
    buttons.map(({ text, label = text.text, value, custom_id }) => [label, value ?? custom_id]),
  );
}

export function isPrivate(payload) {
  return payload.data ? (payload.data.flags & 64) > 0 : payload.response_type === "ephemeral";
}
