// What channels hear of. Delivery is in outbox.test.ts.
import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/time/units.ts";
import { chatRig, web } from "../chat/chat-rig.ts";
import { auto, PROVIDERS, poolOn } from "../support/fleet-files.ts";
import { INBOX } from "../support/inbox.ts";
import { WEB } from "../support/rig.ts";
import { buttonsOf, CHAT, IDS } from "../support/senders.ts";

const notify = { ops: { kind: "slack" } };
const rigWith = (pools, file = {}, options = {}) => chatRig(pools, { ...options, file: { notify, ...file } });
const lastButtons = (rig) => buttonsOf(rig.inbox.at("/channel").at(-1).body);
const PRESS = { isButton: true };

describe("a proposal", () => {
  const manual = () => web({ scale: { up: { def: 6, from: "08:05", to: "09:00" } } });

  test.each([
    ["slack", { kind: "slack" }, "/channel"],
    ["discord", { kind: "discord", channel: "645", endpoint: `${INBOX}/bot` }, "/bot/channels/645/messages"],
  ])("comes once with buttons that %s presses once", async (platform, ops, path) => {
    const { rig, say, heard } = await rigWith(manual(), { notify: { ops } });
    rig.startCron();
    await rig.until("08:15");
    expect(heard(path)).toEqual([expect.stringContaining("go from 2 to 6 servers?")]);
    const { Approve, Reject } = buttonsOf(rig.inbox.posts[0].body);
    expect((await say(Approve, { platform, ...PRESS, user: IDS[platform].viewer })).words).toMatch(
      "role operator",
    );
    expect((await say(Approve, { platform, ...PRESS })).words).toMatch("now wants 6");
    for (const stale of [Approve, Reject])
      expect(await say(stale, { platform, ...PRESS })).toMatchObject({
        isPrivate: true,
        words: expect.stringContaining("This button is out of date, and did nothing"),
      });
    await rig.wait(MINUTE);
    expect([rig.servers().length, await rig.events("rejected")]).toEqual([6, []]);
  });

  test("has a button that does not answer the next day's", async () => {
    const { rig, say } = await rigWith(manual());
    await rig.until("08:06");
    const { Approve } = lastButtons(rig);
    await rig.wait(24 * HOUR);
    expect((await say(Approve, PRESS)).words).toMatch("out of date");
    expect((await say(lastButtons(rig).Reject, PRESS)).words).toMatch("still wants 2");
  });

  test("has a button that does not approve a count that it did not show", async () => {
    const doubling = (count) =>
      poolOn("hetzner", count, { scale: { up: { def: "200%", from: "08:05", to: "09:00" } } });
    const { rig, say, heard } = await rigWith(doubling(2));
    await rig.until("08:06");
    const { Approve } = lastButtons(rig);
    await rig.apply(doubling(5), { notify, chat: CHAT });
    await rig.until("08:07");
    expect((await say(Approve, PRESS)).words).toMatch("out of date");
    expect(heard("/channel").at(-1)).toMatch("go from 5 to 10 servers?");
  });

  test("has a button that does not go below the min that it showed", async () => {
    const shrinking = (def) =>
      poolOn("hetzner", 8, { scale: { min: { def }, down: { def: 1, from: "08:05", to: "09:00" } } });
    const { rig, say } = await rigWith(shrinking(6));
    await rig.until("08:06");
    await rig.apply(shrinking(0), { notify, chat: CHAT });
    expect((await say(lastButtons(rig).Approve, PRESS)).words).toMatch("out of date");
  });

  test.each(["mattermost", "discord"])(
    "comes through a %s webhook with a command that works",
    async (platform) => {
      const { rig, say, heard } = await rigWith(manual(), { notify: { ops: { kind: platform } } });
      await rig.until("08:06");
      const [, command] = /Approve: `(\/scale .*)`/.exec(heard("/channel")[0]);
      expect(lastButtons(rig)).toEqual({});
      expect((await say(command, { platform })).words).toMatch("now wants 6");
    },
  );

  test("names the command line where the fleet takes no commands from chat", async () => {
    const { rig } = await rigWith(manual(), { chat: undefined });
    await rig.until("08:06");
    expect(lastButtons(rig)).toEqual({});
    expect(rig.inbox.posts[0].text).toMatch(
      `tidescale approve shop/web ${(await rig.status()).proposals[0].id}`,
    );
  });

  test.each([{}, { old: { kind: "mattermost" } }])(
    "that is open is told to a channel that joins %j",
    async (old) => {
      const { rig, heard } = await rigWith(manual(), { notify: old });
      await rig.until("08:06");
      await rig.apply(manual(), { notify: { ...old, ...notify } });
      await rig.wait(MINUTE);
      expect(heard("/channel/mattermost")).toHaveLength(Object.keys(old).length);
      expect(heard("/channel/slack")).toEqual([
        expect.stringContaining("will post here"),
        expect.stringContaining("2 to 6"),
      ]);
    },
  );
});

describe("a warning", () => {
  test("comes before a request expires, and its button extends it once", async () => {
    const { rig, say, heard } = await rigWith(web());
    await rig.request({ def: "5", to: "09:00", reason: "load test" });
    await rig.until("08:49:59");
    expect(heard("/channel")).toEqual([]);
    await rig.until("08:55");
    expect(heard("/channel")).toEqual([
      expect.stringMatching(/from 5 to 2 servers at Mon 2027-01-04 09:00 UTC\n.*load test/),
    ]);
    const button = lastButtons(rig)["Extend by 1h"];
    await say(button, PRESS);
    expect((await say(button, PRESS)).words).toMatch("out of date");
    expect((await rig.status()).requests).toMatchObject([{ until: "2027-01-04T10:00:00.000Z" }]);
    await rig.until("10:01");
    expect(heard("/channel")).toHaveLength(2);
    expect((await say(lastButtons(rig)["Extend by 1h"], PRESS)).words).toMatch("out of date");
    expect((await rig.status()).desired).toBe(2);
  });

  const window = { from: "08:00", to: "09:00" };
  test.each([
    ["an up", { up: auto(6, window) }, 6],
    [
      "an up in a list, which lets a later one raise the count",
      { up: [auto(6, window), auto(9, { from: "09:20", to: "11:00" })] },
      9,
    ],
    ["a default", { default: [auto(2), auto(6, window)] }, 6],
    ["a min", { min: auto(7, window) }, 6],
    ["a rule that ends for good", { up: auto(6, { expire: "2027-01-04 09:00" }) }, 6],
  ])("comes before the end of %s, and its button keeps the servers", async (_, scale, later) => {
    const { rig, say, heard } = await rigWith(web({ scale, warn_before: "20m" }));
    await rig.request({ def: "+1", expire: "9h" });
    await rig.until("08:41");
    const servers = rig.ids();
    expect(heard("/channel")).toEqual([expect.stringContaining("goes from 7 to 3 servers")]);
    const button = lastButtons(rig)["Extend by 1h"];
    expect((await say(button, PRESS)).words).toMatch("now lasts until Mon 2027-01-04 10:00");
    expect((await say(button, PRESS)).words).toMatch("out of date");
    await rig.until("09:30");
    expect([rig.ids().slice(0, 7), rig.ids().length]).toEqual([servers, later + 1]);
  });

  test.each([
    ["a window that the next one joins", { up: [auto(6, window), auto(6, { from: "09:01", to: "12:00" })] }],
    ["a window under a higher one", { up: [auto(4, window), auto(6, { from: "08:00", to: "12:00" })] }],
    ["a window that a request overrides", { up: auto(6, window) }, { def: "7", expire: "5h" }],
    ["a request that changes nothing", {}, { def: "2", to: "09:00" }],
    ["a down that closes", { down: auto(1, window) }],
  ])("does not come for %s", async (_, scale, request?) => {
    const { rig, heard } = await rigWith(web({ scale }));
    if (request) await rig.request(request);
    await rig.until("09:05");
    expect(heard("/channel")).toEqual([]);
  });

  test("comes halfway through a short request, and halfway through a short extension", async () => {
    const { rig } = await rigWith(web());
    await rig.until("08:01");
    const { body } = await rig.request({ def: "3", expire: "4m" });
    await rig.until("08:04");
    await rig.http("POST", `${WEB}/requests/${body.id}/extend`, { expire: "5m" });
    await rig.until("08:12");
    expect(rig.inbox.posts.map(({ at }) => new Date(at).toISOString().slice(11, 16))).toEqual([
      "08:03",
      "08:07",
    ]);
  });
});

describe("trouble", () => {
  test("is told when it starts and when it ends, whatever the number of servers, passes and restarts", async () => {
    const { rig, heard } = await rigWith(web());
    rig.startCron();
    rig.cloud.conditions.quota = 4;
    await rig.request({ def: "10", expire: "9h" });
    await rig.wait(20 * MINUTE);
    rig.host.crash();
    await rig.wait(20 * MINUTE);
    rig.cloud.conditions.quota = Infinity;
    await rig.wait(20 * MINUTE);
    expect(heard("/channel")).toEqual([
      expect.stringContaining("shop/web has a problem: cannot create servers"),
      expect.stringMatching(/shop\/web is 6 short: 4 of 10 ready after 3m20s\n• cannot create servers/),
      expect.stringContaining("shop/web is past this problem: cannot create servers"),
      "shop/web is no longer short of servers",
    ]);
  });

  test("is not a pool that keeps growing in good time, nor one that is paused", async () => {
    const { rig, heard } = await rigWith(web(), {}, { bootMs: 25 * SECOND });
    for (let step = 0; step < 8; step++) {
      await rig.request({ def: "+1", expire: "9h" });
      await rig.wait(29 * SECOND);
    }
    await rig.http("POST", `${WEB}/pause`);
    rig.cloud.destroy(rig.ids()[0]);
    await rig.wait(20 * MINUTE);
    expect([(await rig.status()).ready, heard("/channel")]).toEqual([9, []]);
  });

  test("of an account is told once for all its pools, and ends when the file is mended", async () => {
    const pools = ["a", "b", "c"].map((hostname) => poolOn("hetzner", 0, { hostname }));
    const { rig, heard } = await rigWith([]);
    await rig.apply(pools, {
      notify,
      providers: { hetzner: { ...PROVIDERS.hetzner, token_secret: "TYPO" } },
    });
    await rig.wait(MINUTE);
    await rig.apply(pools, { notify });
    await rig.wait(MINUTE);
    expect(heard("/channel")).toEqual([
      expect.stringMatching("shop has a problem.*no secret TYPO"),
      expect.stringMatching("shop is past this problem.*no secret TYPO"),
    ]);
  });

  test("of a pool ends when the pool is dropped", async () => {
    const { rig, heard } = await rigWith([]);
    rig.cloud.conditions.quota = 0;
    await rig.apply(web(), { notify });
    await rig.wait(MINUTE);
    await rig.apply([], { notify, query: "?dropped=remove" });
    await rig.wait(MINUTE);
    expect(heard("/channel")).toEqual([
      expect.stringContaining("has a problem"),
      expect.stringContaining("is past"),
    ]);
  });
});

test("a channel hears only of its topics and pools", async () => {
  const pools = [web(), web({ hostname: "jobs", scale: { up: auto(4, { from: "08:02", to: "08:20" }) } })];
  const channels = { ops: { kind: "slack", pools: "web" }, all: { kind: "mattermost", about: "counts" } };
  const { rig, heard } = await rigWith(pools, { notify: channels });
  await rig.until("08:25");
  expect(heard("/channel/slack")).toEqual([]);
  expect(heard("/channel/mattermost")).toEqual([
    expect.stringMatching(/jobs has gone from 2 to 4 servers.*\n.*\n• up \(08:02 to 08:20\)/),
    expect.stringContaining("jobs has gone from 4 to 2 servers"),
  ]);
});
