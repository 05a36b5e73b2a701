import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { HOLDS } from "../../src/fleet/limits.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../../src/time/units.ts";
import { chatRig, web } from "../chat/chat-rig.ts";
import { poolOn } from "../support/fleet-files.ts";
import { FLEET } from "../support/rig.ts";
import { notificationOf } from "../support/senders.ts";

const counts = (kind, keys = {}) => ({ kind, about: ["counts", "problems"], ...keys });
const rigWith = (notify, options = {}) => chatRig(web(), { ...options, file: { notify } });

async function scaleTo(rig, ...steps) {
  for (const def of steps) {
    await rig.request({ def: String(def), expire: "30d" });
    await rig.wait(30 * SECOND);
  }
}

test("a signed webhook gets what a receiver needs to verify it, and the same id in a repeat", async () => {
  const { rig } = await rigWith({ hook: counts("webhook") });
  rig.inbox.fateOf = () => ({ lose: rig.inbox.sent.length === 1 ? "reply" : undefined });
  await scaleTo(rig, 3);
  const [first, second] = rig.inbox.posts;
  expect(first.body).toEqual({
    fleet: "shop",
    lost: 0,
    notices: [
      expect.objectContaining({ kind: "count", pool: "web", title: "shop/web has gone from 2 to 3 servers" }),
    ],
  });
  expect(second.body).toEqual(first.body);
  for (const { headers, text, at } of [first, second]) {
    const timestamp = headers.get("Tidescale-Timestamp");
    const hmac = createHmac("sha256", rig.secrets.WEBHOOK_SIGNING_SECRET).update(`${timestamp}.${text}`);
    expect([Number(timestamp), headers.get("Tidescale-Signature")]).toEqual([
      Math.floor(at / SECOND),
      `sha256=${hmac.digest("hex")}`,
    ]);
  }
});

test.each([
  ["answers 500", { status: 500 }, "it answers HTTP 500"],
  ["is revoked", { status: 404 }, "it answers HTTP 404"],
  ["redirects", { status: 302 }, "it answers HTTP 302"],
  ["hangs", { lose: "request", ms: Infinity }, "it gives no answer"],
  ["cannot be reached", { lose: "request" }, "it gives no answer"],
])(
  "a channel that %s is reported, backed off from, and gets everything in order later",
  async (_, fate, cause) => {
    const { rig, heard } = await rigWith({
      dead: counts("slack"),
      alive: counts("mattermost", { about: "problems" }),
    });
    rig.inbox.fateOf = ({ path }) => (path.includes("slack") ? fate : {});
    await scaleTo(rig, 3, 4);
    rig.host.crash();
    await rig.wait(HOUR);
    expect(rig.inbox.sent.length).toBeLessThan(25);
    expect((await rig.http("GET", FLEET)).body.problems).toEqual([`cannot notify dead: ${cause}`]);
    expect((await rig.http("GET", "/metrics")).body).toMatch(
      'waiting_notices{fleet="shop",channel="dead"} 2',
    );

    rig.inbox.fateOf = () => ({});
    await rig.wait(6 * MINUTE);
    expect(heard("/channel/slack")).toEqual([
      expect.stringContaining("2 to 3"),
      expect.stringContaining("3 to 4"),
    ]);
    expect(heard("/channel/mattermost")).toEqual([
      expect.stringContaining("has a problem: cannot notify dead"),
      expect.stringContaining("is past this problem: cannot notify dead"),
    ]);
    expect((await rig.http("GET", FLEET)).body.problems).toEqual([]);
    expect(JSON.stringify([rig.logs, rig.host.written])).not.toMatch("secret-path");
  },
);

test("webhooks that hang leave every cloud call at its time", async () => {
  async function timesOfCalls(fate) {
    const notify = Object.fromEntries(
      ["slack", "discord", "mattermost", "webhook"].map((kind) => [kind, counts(kind)]),
    );
    const { rig } = await rigWith(notify, { limits: { connections: 2 } });
    rig.inbox.fateOf = () => fate;
    await scaleTo(rig, 3, 10, 1, 6);
    expect(rig.inbox.sent.length).toBeGreaterThan(8);
    return rig.network.changes().map(({ kind, at }) => [kind, at]);
  }
  expect(await timesOfCalls({ ms: Infinity })).toEqual(await timesOfCalls({}));
});

test("notices keep their order across a restart in the same millisecond", async () => {
  const { rig, heard } = await rigWith({ ops: counts("slack") });
  for (const rule of ["first", "second"]) {
    await rig.http(
      "POST",
      `${FLEET}/alerts?pool=web&rule=${rule}`,
      notificationOf({ startsAt: rig.clock.now() }),
    );
    rig.host.crash();
  }
  await rig.wait(2 * MINUTE);
  expect(heard("/channel")).toEqual([
    expect.stringContaining('"first"'),
    expect.stringContaining('"second"'),
  ]);
});

test("a 429 is waited out", async () => {
  const { rig } = await rigWith({ ops: counts("discord") });
  rig.inbox.fateOf = () =>
    rig.inbox.sent.length === 1 ? { status: 429, headers: { "Retry-After": "90" } } : {};
  await scaleTo(rig, 3);
  await rig.wait(5 * MINUTE);
  const [refused, taken, ...others] = rig.inbox.sent;
  expect([Math.round((taken.at - refused.at) / SECOND), others]).toEqual([90, []]);
});

test("a message that is refused for what it holds blocks no other, and its loss is told", async () => {
  const { rig, heard } = await rigWith({ ops: counts("slack") });
  const tries = (words) => rig.inbox.sent.filter(({ text }) => text.includes(words)).length;
  rig.inbox.fateOf = ({ text }) => ({ status: text.includes("2 to 3") || tries("3 to 4") < 3 ? 400 : 200 });
  await rig.request({ def: "3" });
  await rig.wait(12 * SECOND);
  await scaleTo(rig, 4);
  await rig.wait(5 * MINUTE);
  expect(tries("2 to 3")).toBe(5);
  expect(heard("/channel")).toEqual([
    expect.stringMatching(/3 to 4 servers\n• 1 earlier notice could not be delivered/),
  ]);
});

test("a channel that is mended after its notices were given up says so, and is no longer a problem", async () => {
  const { rig, heard } = await rigWith({ ops: counts("discord") });
  rig.inbox.fateOf = () => ({ status: 404 });
  await scaleTo(rig, 3);
  await rig.wait(DAY + HOUR);
  rig.inbox.fateOf = () => ({});
  await rig.wait(6 * MINUTE);
  expect(heard("/channel")).toEqual([
    expect.stringMatching(/notices arrive here again.*\n• 1 earlier notice/),
  ]);
  expect(rig.inbox.posts[0].headers.get("User-Agent")).toMatch(/^DiscordBot \(/);
  expect((await rig.http("GET", FLEET)).body.problems).toEqual([]);
});

test("the other channels hear that a dead one's problem is over when it leaves the file", async () => {
  const alive = counts("mattermost", { about: "problems" });
  const { rig, heard } = await rigWith({ dead: counts("slack"), alive });
  rig.inbox.fateOf = ({ path }) => ({ status: path.includes("slack") ? 404 : 200 });
  await scaleTo(rig, 3);
  await rig.apply(web(), { notify: { alive } });
  await rig.wait(MINUTE);
  expect(heard("/channel").at(-1)).toMatch("is past this problem: cannot notify dead");
});

test("a missing or malformed secret is named, and the notices wait for it", async () => {
  const { rig, heard } = await rigWith({});
  const url = rig.secrets.SLACK_WEBHOOK_URL;
  const { body } = await rig.apply(web(), { notify: { ops: counts("slack", { url_secret: "OPS_URL" }) } });
  expect(body.warnings.join()).toMatch("no secret OPS_URL, so no notice reaches ops");
  for (const [value, cause] of [
    [undefined, "no secret OPS_URL"],
    ["xoxb-a-token", "OPS_URL is not an http or https URL"],
  ]) {
    rig.secrets.OPS_URL = value;
    await rig.wait(10 * MINUTE);
    expect((await rig.http("GET", FLEET)).body.problems).toEqual([expect.stringContaining(cause)]);
  }
  rig.secrets.OPS_URL = url;
  await rig.wait(10 * MINUTE);
  expect(heard("/channel")).toEqual([expect.stringContaining("will post here")]);
});

test("a dead channel's notices are bounded in number and age, and go with the channel", async () => {
  const pools = Array.from({ length: 700 }, (_, index) =>
    poolOn("hetzner", 0, {
      hostname: `p${index}`,
      scale: { up: [1, 2, 3].map((def) => ({ def, from: "08:01", to: "09:00" })) },
    }),
  );
  const { rig } = await chatRig(pools, { file: { notify: { ops: { kind: "webhook" } } } });
  const rows = (table) => rig.host.database.prepare(`SELECT record FROM ${table}`).all();
  rig.inbox.fateOf = () => ({ status: 503 });
  await rig.until("08:02");
  expect(rows("outbox")).toHaveLength(HOLDS.noticesPerChannel);
  await rig.apply([], { notify: { ops: { kind: "webhook" } } });
  await rig.wait(DAY);
  expect([rows("outbox").length, JSON.parse(rows("destinations")[0].record).lost]).toEqual([1, 2100]);
  await rig.apply([]);
  expect([rows("outbox"), rows("destinations")]).toEqual([[], []]);
});

test("a change whose notice cannot be stored is told once storage works again", async () => {
  const { rig, heard } = await rigWith({ ops: counts("slack") });
  rig.host.onWritten = (query) => {
    if (query.includes("outbox")) throw new Error("the disk is full");
  };
  await scaleTo(rig, 3);
  rig.host.onWritten = () => {};
  await rig.wait(3 * MINUTE);
  expect(heard("/channel").filter((words) => words.includes("2 to 3"))).toHaveLength(1);
});
