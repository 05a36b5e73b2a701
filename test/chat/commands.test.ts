import { describe, expect, test } from "vitest";
import { PLATFORMS } from "../../src/config/chat.ts";
import { HOUR, MINUTE, SECOND } from "../../src/time/units.ts";
import { fleetOf } from "../support/fleet-files.ts";
import { FLEET } from "../support/rig.ts";
import { CHAT, IDS } from "../support/senders.ts";
import { chatRig, web } from "./chat-rig.ts";

test.each(PLATFORMS)(
  "%s hears what will happen, until when and why, and later that it has",
  async (platform) => {
    const { rig, say } = await chatRig(web({ time_zone: "America/New_York" }), { bootMs: 15 * SECOND });
    rig.network.fail("create", { outMs: 5 * SECOND });
    const reply = await say("WEB 5 until 6pm because load test", { platform });
    expect(reply.isPrivate).toBe(false);
    expect(reply.words).toMatch(
      /now wants 5 servers \(was 2\), until Mon 2027-01-04 18:00 America\/New_York/,
    );
    expect(reply.words).toMatch("2 of 5 ready, 3 to create");
    const { reasons, requests } = await rig.status();
    for (const reason of reasons) expect(reply.words).toContain(reason);
    const actor = `${platform}:${IDS[platform].operator} (oncall)`;
    expect(requests).toMatchObject([{ until: "2027-01-04T23:00:00.000Z", reason: "load test", actor }]);
    expect(await rig.events("request")).toMatchObject([{ actor }]);

    await rig.wait(10 * SECOND);
    rig.host.crash();
    expect(reply.later()).toEqual([]);
    await rig.wait(HOUR);
    expect(reply.later()).toEqual([expect.stringContaining("shop/web has 5 servers ready")]);
  },
);

test("a request that starts now is no booking, though the clock moves while it is made", async () => {
  const { rig, say } = await chatRig();
  const { now } = rig.clock;
  let drift = 0;
  rig.clock.now = () => now() + ++drift;
  rig.host.crash();
  expect((await say("web 5")).words).toMatch("now wants 5 servers (was 2)");
});

describe("a follow-up", () => {
  test("says why servers do not come, once, and then that they have", async () => {
    const { rig, say } = await chatRig();
    rig.cloud.conditions.soldOut = ["cx23"];
    const reply = await say("web 5");
    await rig.wait(8 * MINUTE);
    expect(reply.later()).toEqual([expect.stringMatching(/2 of 5 ready\n.*out of stock/)]);
    rig.cloud.conditions.soldOut = [];
    await rig.wait(10 * MINUTE);
    expect(reply.later()[1]).toMatch("has 5 servers ready");
  });

  test("says so when a cloud only keeps silent, and goes to the channel once its address has closed", async () => {
    const { rig, say, heard } = await chatRig(web(), {
      file: { notify: { ops: { kind: "discord", about: "proposals" } } },
    });
    rig.network.fateOf = () => ({ outMs: Infinity });
    const reply = await say("web 5 for 2h", { platform: "discord" });
    await rig.wait(20 * MINUTE);
    expect(reply.later()).toEqual([expect.stringContaining("has not reached its count")]);
    rig.network.heal();
    await rig.wait(30 * MINUTE);
    expect([reply.later().length, heard("/channel")]).toEqual([
      1,
      [expect.stringContaining("has 5 servers ready")],
    ]);
  });

  test("comes once for all that was asked in one channel, and says when its count was overtaken", async () => {
    const { rig, say } = await chatRig(web(), { bootMs: 15 * SECOND });
    const replies = [await say("web 4", { platform: "discord" }), await say("web 5"), await say("web 6")];
    await rig.wait(MINUTE);
    expect(replies.map(({ later }) => later())).toEqual([
      [expect.stringMatching(/has 6 servers ready.*\n• it wanted 4 after this command/)],
      [],
      [expect.stringMatching(/^shop.web has 6 servers ready, after \w+$/)],
    ]);
  });

  test("says that a pause has stopped the pool", async () => {
    const { rig, say } = await chatRig(web(), { bootMs: 20 * SECOND });
    const reply = await say("web 5");
    await say("pause web");
    await rig.wait(MINUTE);
    expect(reply.later()).toEqual([expect.stringContaining("as it is paused")]);
  });

  test("waits for a booking to start, and ends with one that is cancelled", async () => {
    const { rig, say } = await chatRig();
    const kept = await say("web 5 from 08:05 for 1h");
    const dropped = await say("web 7 from 08:10 for 1h");
    expect(kept.words).toMatch(
      "will want 5 servers from Mon 2027-01-04 08:05 until Mon 2027-01-04 09:05 UTC",
    );
    await say(dropped.buttons.Cancel, { isButton: true });
    await rig.until("08:04:59");
    expect(kept.later()).toEqual([]);
    await rig.until("08:20");
    expect([kept.later(), dropped.later()]).toEqual([[expect.stringContaining("5 servers ready")], []]);
  });

  test("is not promised where nothing will change", async () => {
    const { rig, say } = await chatRig();
    const reply = await say("web 2");
    await rig.wait(MINUTE);
    expect(reply.words).toMatch("still wants 2");
    expect([reply.words.includes("follow-up"), reply.later()]).toEqual([false, []]);
  });

  test("keeps its address out of logs, events and exports, and out of storage once it is done", async () => {
    const { rig, say } = await chatRig(web(), { bootMs: 15 * SECOND });
    rig.inbox.fateOf = () => ({ lose: "request" });
    await say("web 5");
    const early = (await rig.http("GET", `${FLEET}/snapshot`)).body;
    await rig.wait(40 * MINUTE);
    expect(rig.inbox.sent.length).toBeLessThan(20);
    expect(JSON.stringify([early, rig.logs, await rig.events()])).not.toMatch("reply-token");
    for (const table of ["outbox", "destinations", "follow_ups"])
      expect(rig.host.database.prepare(`SELECT * FROM ${table}`).all()).toEqual([]);
  });
});

test("extend, cancel, pause and resume act as the API's do", async () => {
  const { rig, say } = await chatRig();
  await say("web launch");
  expect((await say("extend web 30 minutes")).words).toMatch("now lasts until Mon 2027-01-04 09:30:30");
  await say("web +1");
  const [first, second] = (await rig.status()).requests;
  expect((await say("cancel web")).words).toMatch(
    new RegExp(`several open requests;.* ${first.id} .up "launch" by slack:.*${second.id} ..1 by`),
  );
  expect((await say(`cancel ${second.id}`)).words).toMatch("now wants 8 servers (was 9)");
  await say("web 3");
  await say("cancel web all");
  await say("pause web for 1h because migration");
  expect(await rig.status()).toMatchObject({ requests: [], pause: { reason: "migration", of: "pool" } });
  await say("pause SHOP");
  expect((await say("resume web")).words).toMatch("stays paused, with its whole fleet");
  expect((await say("resume web")).words).toMatch("the whole fleet is paused; write resume shop/");
  await say("unpause shop/");
  expect((await rig.status()).pause).toBeNull();
  expect((await say("resume web")).words).toMatch("is not paused");
});

test.each([
  ["wbe 5", 'did you mean "web"?'],
  ["puase web for 1h", 'did you mean "pause"?'],
  ["aprove web p-1234567", 'did you mean "approve"?'],
  ["stauts", 'did you mean "status"?'],
  ["cancel wev", 'did you mean "web"?'],
  ["shpo/web 5", 'did you mean "shop"?'],
  ["web lanch", 'did you mean "launch"?'],
  ["web pause for 1h", 'did you mean "pause web for 1h"?'],
  ["web 11", "above max 10"],
  ["shop 5", "is a fleet; name one of its pools"],
  ["pause", "name a pool"],
  ["pause web?!", "reads as a question"],
  ["pause web? for 1h", "reads as a question"],
  ["cancel all", "a pool's name has to come before"],
  ["5 web", "a pool's name has to come before"],
  ["resume shop", "is not paused"],
  ["why web so big", "more than this command takes"],
  ["approve p-1234567", "is not open"],
])("%s changes nothing, and is told in private: %s", async (text, advice) => {
  const { rig, say } = await chatRig();
  const events = await rig.events();
  expect(await say(text)).toMatchObject({ isPrivate: true, words: expect.stringContaining(advice) });
  expect(await rig.events()).toEqual(events);
});

test("a reply's count and time belong together, where another request ends first", async () => {
  const { say } = await chatRig();
  await say("web 3 until 09:00");
  const { words } = await say("web launch for 2h");
  expect(words).toMatch(/still wants 3 servers, until Mon 2027-01-04 09:00 UTC\n• request \S+ for 2h,/);
  expect(words).toMatch("next: 8 servers at Mon 2027-01-04 09:00");
});

test.each(["web", "shop"])(
  "a short pause of %s does not end a longer one, and a longer one replaces it",
  async (name) => {
    const { rig, say } = await chatRig();
    await say(`pause ${name} for 1h because freeze`);
    expect((await say(`pause ${name} for 5m`)).words).toMatch('for longer ("freeze"); resume it first');
    await say(`pause ${name}`);
    await say(`pause ${name} for 2h`);
    expect((await rig.status()).pause.until).toBeNull();
  },
);

test("Slack's entities and links are read as they were typed", async () => {
  const { rig, say } = await chatRig();
  await say(
    "web 3 because <@U1|dana> &amp; <#C1|ops> saw p99 &gt; 2s on <http://shop.example|shop.example> &amp;lt;",
  );
  expect((await rig.status()).requests[0].reason).toBe("@dana & #ops saw p99 > 2s on shop.example &lt;");
});

describe("with several fleets", () => {
  async function twoFleets(chat) {
    const parts = await chatRig();
    const file = fleetOf([web(), web({ hostname: "payroll" })], { main_name: "blog", chat });
    await parts.rig.http("PUT", "/v1/fleets/blog", file);
    return parts;
  }

  test("a name that two have must say which", async () => {
    const { rig, say } = await twoFleets(CHAT);
    expect((await say("web 5")).words).toMatch("write one of blog/web, shop/web");
    expect((await say("Shop/Web 5")).words).toMatch("shop/web now wants 5");
    expect((await say("payroll 3")).words).toMatch("blog/payroll now wants 3");
    expect((await say("status")).words).toMatch("3 pools");
    expect((await say("status blog")).words).toMatch("2 pools");
    expect((await rig.http("GET", "/v1/fleets/blog/pools/web")).body.requests).toEqual([]);
  });

  test("one that does not admit the asker is neither reached nor named", async () => {
    const { say } = await twoFleets({
      slack: { team: IDS.slack.team, users: { [IDS.slack.stranger]: "operator" } },
    });
    expect((await say("web 5")).words).toMatch("shop/web now wants 5");
    expect((await say("blog/payroll 3")).words).toMatch('there is no fleet "blog"');
    for (const text of ["status", "payrol 3", "blo/web 3"])
      expect((await say(text)).words).not.toMatch(/payroll|blog/);
  });

  test("one that fails makes a bare name unsafe, and stalls no other", async () => {
    const { rig, say } = await twoFleets(CHAT);
    rig.hostOf("blog").run = () => Promise.reject(new Error("overloaded"));
    expect((await say("web 5")).words).toMatch("write fleet/pool");
    expect((await say("shop/web 5")).words).toMatch("now wants 5");
    expect((await say("status")).words).toMatch(/1 fleet gave no answer\n.*shop\/web/);
  });

  test("an imported one takes commands", async () => {
    const { rig, say } = await chatRig();
    const { body } = await rig.http("GET", `${FLEET}/snapshot`);
    rig.loseState();
    await rig.http("PUT", `${FLEET}/snapshot`, body);
    expect((await say("resume shop")).words).toMatch("The fleet shop is resumed");
  });
});
