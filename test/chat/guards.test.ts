import { describe, expect, test, vi } from "vitest";
import { PLATFORM_SECRETS, PLATFORMS } from "../../src/config/chat.ts";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { fleetOf } from "../support/fleet-files.ts";
import { FLEET } from "../support/rig.ts";
import { CHAT, discordKeyOf, IDS, wordsOf } from "../support/senders.ts";
import { chatRig, web } from "./chat-rig.ts";

describe.each(PLATFORMS)("from %s", (platform) => {
  const ids = IDS[platform];

  test("a command with the wrong secret, or with none, is refused and logged", async () => {
    const { rig, senders } = await chatRig();
    const forged = senders.say(platform, "web 5", {
      secret: platform === "discord" ? discordKeyOf("other") : "guess",
    });
    expect((await rig.deliver(forged)).status).toBe(401);
    expect((await rig.deliver({ ...forged, headers: {} })).status).toBe(401);
    expect(rig.logs.at(-1)).toMatchObject({ kind: "refused", request: `POST /chat/${platform}` });
    expect((await rig.status()).requests).toEqual([]);
  });

  test("nothing is believed while the controller lacks the secret", async () => {
    const { rig, senders } = await chatRig();
    rig.secrets[PLATFORM_SECRETS[platform]] = undefined;
    const { status, body } = await rig.deliver(
      senders.say(platform, "web 5", platform === "discord" ? {} : { secret: "" }),
    );
    expect([status, body.detail]).toEqual([503, expect.stringContaining(PLATFORM_SECRETS[platform])]);
  });

  test("a replay changes nothing: not at once, not after a restart, and not that of a refused command", async () => {
    const { rig, senders, say } = await chatRig();
    const refused = await say("cancel web", { platform });
    const sent = senders.say(platform, "web +2");
    await Promise.all([rig.deliver(sent), rig.deliver(sent)]);
    rig.host.crash();
    for (const again of [sent, refused.sent])
      expect(wordsOf((await rig.deliver(again)).body)).toMatch("handled already");
    expect(await rig.status()).toMatchObject({ desired: 4, requests: [{ def: "+2" }] });
  });

  test("a stranger, and a member in another team, learn only their own ids", async () => {
    const { rig, say } = await chatRig();
    for (const { user, team } of [
      { user: ids.stranger, team: ids.team },
      { user: ids.operator, team: ids.otherTeam },
    ]) {
      for (const text of ["web 5", "status", "why shop/web", "wbe", "help"]) {
        const reply = await say(text, { platform, user, team });
        expect(reply).toMatchObject({
          isPrivate: true,
          words: expect.stringMatching(`no role.*${team}.*${user}`),
        });
        expect(reply.words).not.toMatch(/shop|web/);
      }
    }
    expect((await rig.status()).requests).toEqual([]);
  });

  test("a viewer can ask, and change nothing", async () => {
    const { rig, say } = await chatRig();
    await say("web 3", { platform });
    const events = await rig.events();
    const manner = { platform, user: ids.viewer };
    expect((await say("why web", manner)).words).toMatch("sets it to 3");
    for (const text of [
      "web 5",
      "cancel web",
      "extend web",
      "pause web",
      "pause shop",
      "resume web",
      "approve web",
    ])
      expect((await say(text, manner)).words).toMatch("takes the role operator");
    expect(await rig.events()).toEqual(events);
  });

  test("nobody has access by default, and a role ends with the revision that drops it", async () => {
    const { rig, say } = await chatRig();
    const { body } = await rig.apply(web());
    expect(body.warnings.join()).toMatch("chat no longer admits");
    expect((await say("web 5", { platform })).words).toMatch("no role");
  });

  test("a body past the limit is refused, and so is a GET", async () => {
    const { rig, senders } = await chatRig();
    expect((await rig.deliver(senders.say(platform, "x".repeat(300_000)))).status).toBe(413);
    const { path, body, headers } = senders.say(platform, "web 5");
    expect(
      (await rig.http("GET", `${path}?${encodeURI(body)}`, undefined, { Authorization: "", ...headers }))
        .status,
    ).toBe(401);
  });
});

test.each(["slack", "discord"])("%s's signature covers the body and the time", async (platform) => {
  const { rig, senders } = await chatRig();
  const sent = senders.say(platform, "web 5");
  const stamp = Object.keys(sent.headers).find((name) => name.endsWith("Timestamp"));
  const refused = [
    { ...sent, body: sent.body.replace(/web(.)5/, "web$19") },
    { ...sent, headers: { ...sent.headers, [stamp]: String(Number(sent.headers[stamp]) + 1) } },
    ...[-1, 1].map((sign) =>
      senders.say(platform, "web 5", { at: rig.clock.now() + sign * (5 * MINUTE + SECOND) }),
    ),
  ];
  for (const request of refused) expect((await rig.deliver(request)).status).toBe(401);
  expect((await rig.status()).requests).toEqual([]);
  await rig.deliver(senders.say(platform, "web 5", { at: rig.clock.now() - 4 * MINUTE }));
  expect((await rig.status()).desired).toBe(5);
});

test("the platforms' checks of the URL are answered, and what is signed but malformed is refused", async () => {
  const { rig, senders } = await chatRig();
  expect(await rig.deliver(senders.signedByDiscord('{"type":1}'))).toMatchObject({
    status: 200,
    body: { type: 1 },
  });
  const knock = { path: "/chat/slack", body: `ssl_check=1&${senders.say("slack", "web 5").body}` };
  expect([(await rig.deliver(knock)).status, (await rig.status()).requests]).toEqual([200, []]);
  expect((await rig.deliver(senders.signedByDiscord("{"))).status).toBe(422);
  expect((await rig.deliver(senders.signedBySlack("text=web+5"))).body.detail).toMatch("team_id");
  rig.secrets.DISCORD_PUBLIC_KEY = "a bot token";
  expect((await rig.deliver(senders.signedByDiscord('{"type":1}'))).body.detail).toMatch("64 hex digits");
});

test("a direct message on Discord has no role", async () => {
  const { say } = await chatRig();
  expect((await say("web 5", { platform: "discord", team: undefined })).words).toMatch("one of its channels");
});

test("Mattermost may have a token for each team, and its follow-ups go only to the named server", async () => {
  const { rig, say, senders } = await chatRig();
  rig.secrets.MATTERMOST_TOKEN = `${IDS.mattermost.otherTeam}:first, ${IDS.mattermost.team}:second,`;
  const reply = await say("web 5", {
    platform: "mattermost",
    secret: "second",
    server: "http://127.0.0.1:101",
  });
  await rig.wait(MINUTE);
  expect([rig.servers().length, rig.inbox.sent]).toEqual([5, []]);
  expect(reply.words).not.toMatch("follow-up");
  const statusWith = async (secret) =>
    (await rig.deliver(senders.say("mattermost", "status", { secret }))).status;
  expect([await statusWith(""), await statusWith("first")]).toEqual([401, 401]);
  for (const flawed of ["first, second", "second:"]) {
    rig.secrets.MATTERMOST_TOKEN = flawed;
    expect(await statusWith("second")).toBe(503);
  }
});

test("a fleet's admin can give roles, but not send a secret to a new channel", async () => {
  const { rig } = await chatRig(web(), { file: { chat: undefined, notify: { ops: { kind: "slack" } } } });
  const send = await rig.holderOf({ role: "admin", scope: "shop" });
  const apply = (notify) => send("PUT", FLEET, fleetOf(web(), { chat: CHAT, notify }));
  for (const ops of [
    { kind: "slack", url_secret: "OTHER_TEAMS_URL" },
    { kind: "discord", channel: "1", token_secret: "HCLOUD_TOKEN", endpoint: "http://127.0.0.1:11" },
    { kind: "webhook", url_secret: "SLACK_WEBHOOK_URL", signing_secret: "SLACK_SIGNING_SECRET" },
  ])
    expect((await apply({ ops })).status).toBe(403);
  expect((await apply({ ops: { kind: "slack", about: "problems" } })).status).toBe(200);
  expect((await rig.events("applied")).at(-1).message).toMatch(
    "chat admits U012AB3CD as operator in slack T024BE7LD",
  );
});

test("a fleet that is slow to answer gets an interim reply in time, and the real one later", async () => {
  const { rig, senders, heard } = await chatRig();
  const { promise: held, resolve: release } = Promise.withResolvers();
  const { get } = rig.controller.fleets;
  rig.controller.fleets.get = (name) => ({ run: (...call) => held.then(() => get(name).run(...call)) });
  const sent = senders.say("slack", "web 5");
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const answer = rig.deliver(sent);
  await rig.wait(0);
  await vi.advanceTimersByTimeAsync(2.5 * SECOND).finally(vi.useRealTimers);
  expect(wordsOf((await answer).body)).toMatch("may yet take effect");
  release();
  await rig.wait(0);
  expect(heard(sent.replyPath)).toEqual([expect.stringContaining("now wants 5")]);
});
