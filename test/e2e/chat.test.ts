import { createHmac } from "node:crypto";
import { afterAll, beforeAll, describe, test, vi } from "vitest";
import { until } from "../support/controller.ts";
import { buttonsOf, discordKeyOf, IDS, isPrivate, wordsOf } from "../support/senders.ts";
import { proposed } from "./fleets.ts";
import { NEVER_ANSWERED } from "./receiver.ts";
import { startStage } from "./stage.ts";

// The cases spend their time waiting, so all of them run at once.
vi.setConfig({ maxConcurrency: 30 });

const PLATFORMS = Object.keys(IDS);
const SIX_MINUTES_MS = 360_000;
const DISCORD_CHANNEL = "645027906669510667";
const WAITS_FOR_APPROVAL = { up: [proposed("busy", 3)] };

let stage: Awaited<ReturnType<typeof startStage>>;
beforeAll(async () => {
  stage = await startStage(({ path, text }) =>
    path.startsWith("/channel/") && text.includes("unheard") ? NEVER_ANSWERED : 200,
  );
});
afterAll(() => stage.stop());

const actorOn = (platform) => `${platform}:${IDS[platform].operator} (oncall)`;
const say = (...command) => stage.deliver(stage.senders.say(...command));

/** A channel whose notices can be answered, and where they arrive. Discord shows buttons only from a bot. */
function channelOn(platform, about) {
  const isBot = platform === "discord";
  const bot = isBot && { channel: DISCORD_CHANNEL, endpoint: `${stage.receiver.url}/bot` };
  return {
    notify: { ops: { kind: platform, about, ...bot } },
    path: isBot ? `/bot/channels/${DISCORD_CHANNEL}/messages` : `/channel/${platform}/secret-path`,
  };
}

/** Presses a notice's button, or in Mattermost types the command that stands for it. Gives the reply. */
async function takeOffer(platform, notice, label) {
  if (platform === "mattermost") {
    const [, typed] = new RegExp(`^${label}: \`/scale (.+)\`$`, "m").exec(notice.body.text);
    return (await say(platform, typed)).body;
  }
  const press = stage.senders.say(platform, buttonsOf(notice.body)[label], { isButton: true });
  const { body } = await stage.deliver(press);
  // Slack shows nothing of the HTTP answer to a press.
  return platform === "slack"
    ? (await stage.arrival(press.replyPath, '"replace_original":false')).body
    : body;
}

describe.concurrent.each(PLATFORMS)("%s", (platform) => {
  test("a command makes servers, is followed up, and is recorded with who gave it", async ({ expect }) => {
    const { name, reaches, events } = await stage.addFleet(`scaled-${platform}`);
    const command = stage.senders.say(platform, `${name} 3 for 2 hours because of the launch`);
    const { status, body } = await stage.deliver(command);
    expect([status, isPrivate(body)]).toEqual([200, false]);
    expect(wordsOf(body)).toContain(`${name}/${name} now wants 3 servers (was 1), until`);

    await reaches(3);
    expect(wordsOf((await stage.arrival(command.replyPath)).body)).toContain("has 3 servers ready");
    expect(await events("request")).toMatchObject([{ actor: actorOn(platform) }]);
    const why = await say(platform, `why ${name}`, { user: IDS[platform].viewer });
    expect(wordsOf(why.body)).toContain("the launch");
  });

  test("what is forged, changed, stale or not allowed changes nothing", async ({ expect }) => {
    const { name, status, events, simulated } = await stage.addFleet(`guarded-${platform}`);
    const { stranger, viewer, otherTeam } = IDS[platform];
    const command = (options = {}) => stage.senders.say(platform, `${name} 5`, options);
    const signed = command();
    const unproven = {
      forged: command({ secret: platform === "discord" ? discordKeyOf("another") : "another-secret" }),
      // Mattermost's token covers neither the body nor a time.
      ...(platform !== "mattermost" && {
        changed: { ...signed, body: signed.body.replace(new RegExp(`(?<=${name}.)5`), "9") },
        stale: command({ at: Date.now() - SIX_MINUTES_MS }),
      }),
    };
    for (const [flaw, request] of Object.entries(unproven))
      expect((await stage.deliver(request)).status, flaw).toBe(401);

    for (const [options, cause] of [
      [{ user: stranger }, "you have no role here"],
      [{ team: otherTeam }, "you have no role here"],
      [{ user: viewer }, "this takes the role operator"],
    ]) {
      const { body } = await stage.deliver(command(options));
      expect([wordsOf(body), isPrivate(body)]).toEqual([expect.stringContaining(cause), true]);
    }
    expect(await status()).toMatchObject({ desired: 1, requests: [] });
    expect([await events("request"), simulated.servers().length]).toEqual([[], 1]);
  });

  test("a command is done once, whether its replays come with it or after its end", async ({ expect }) => {
    const { name, status, events } = await stage.addFleet(`replayed-${platform}`);
    const command = stage.senders.say(platform, `${name} +1`);
    const isRefused = async () => wordsOf((await stage.deliver(command)).body).includes("handled already");
    expect((await Promise.all([isRefused(), isRefused(), isRefused()])).sort()).toEqual([false, true, true]);
    expect(await status()).toMatchObject({ desired: 2, requests: [{ def: "+1" }] });

    expect(wordsOf((await say(platform, `cancel ${name}`)).body)).toContain("now wants 1 server (was 2)");
    expect(await isRefused()).toBe(true);
    expect(await status()).toMatchObject({ desired: 1, requests: [] });
    expect(await events("request")).toHaveLength(1);
  });

  test("a proposal is approved from its notice, and only once", async ({ expect }) => {
    const { notify, path } = channelOn(platform, "proposals");
    const { name, reaches, events } = await stage.addFleet(`asking-${platform}`, {
      notify,
      scale: WAITS_FOR_APPROVAL,
    });
    const notice = await stage.arrival(path, `${name}: go from 1 to 3 servers?`);
    const authorization = platform === "discord" ? `Bot ${stage.secrets.DISCORD_BOT_TOKEN}` : null;
    expect(notice.headers.get("Authorization")).toBe(authorization);

    expect(wordsOf(await takeOffer(platform, notice, "Approve"))).toContain("now wants 3 servers (was 1)");
    await reaches(3);
    const again = await takeOffer(platform, notice, "Approve");
    const refusal = platform === "mattermost" ? "Nothing was changed" : "This button is out of date";
    expect([wordsOf(again), isPrivate(again)]).toEqual([expect.stringContaining(refusal), true]);
    expect(await events("approved")).toMatchObject([{ actor: actorOn(platform) }]);
  });

  test("a request is extended from the warning of its end", async ({ expect }) => {
    const { notify, path } = channelOn(platform, "endings");
    const { name, status, reaches } = await stage.addFleet(`ending-${platform}`, { notify });
    // The warning comes halfway, which leaves a busy machine some seconds to answer it.
    await say(platform, `${name} 2 for 12s`);
    const [before] = (await status()).requests;
    const warning = await stage.arrival(path, `${name} goes from 2 to 1 server at`);

    expect(wordsOf(await takeOffer(platform, warning, "Extend by 1h"))).toContain(
      "the request for 2 now lasts until",
    );
    const [after] = (await status()).requests;
    expect(Date.parse(after.until) - Date.parse(before.until)).toBe(3_600_000);
    await reaches(2);
  });

  test("commands are answered while the cloud hangs", async ({ expect }) => {
    const { name, line, simulated } = await stage.addFleet(`stalled-${platform}`);
    line.isHanging = true;
    expect(wordsOf((await say(platform, `${name} 2`)).body)).toContain("now wants 2 servers");
    await until(() => expect(line.held).toBeGreaterThan(0));
    expect(wordsOf((await say(platform, `${name} 4`)).body)).toContain("now wants 4 servers");
    expect(wordsOf((await say(platform, `why ${name}`)).body)).toContain("1 of 4 ready");
    expect(simulated.servers()).toHaveLength(1);
  });
});

test.concurrent("Discord's PING is answered, unless its signature is wrong", async ({ expect }) => {
  const ping = (key = undefined) =>
    stage.deliver(stage.senders.signedByDiscord('{"type":1}', Date.now(), key));
  expect(await ping()).toEqual({ status: 200, body: { type: 1 } });
  expect(await ping(discordKeyOf("another"))).toMatchObject({ status: 401 });
});

test.concurrent("a generic webhook can verify what it gets", async ({ expect }) => {
  const notify = { hook: { kind: "webhook" } };
  const { name, status } = await stage.addFleet("signing", { notify, scale: WAITS_FOR_APPROVAL });
  const { headers, text, body } = await stage.arrival(
    "/channel/webhook/secret-path",
    `${name}: go from 1 to 3`,
  );
  const signature = createHmac("sha256", stage.secrets.WEBHOOK_SIGNING_SECRET)
    .update(`${headers.get("Tidescale-Timestamp")}.${text}`)
    .digest("hex");
  expect(headers.get("Tidescale-Signature")).toBe(`sha256=${signature}`);
  const [{ id }] = (await status()).proposals;
  expect(body.fleet).toBe(name);
  expect(body.notices.at(-1)).toMatchObject({ kind: "proposal", pool: name, subject: id });
});

test.concurrent("a pool scales, and is followed up, while its channel hangs", async ({ expect }) => {
  const { name, reaches } = await stage.addFleet("unheard", { notify: { ops: { kind: "slack" } } });
  const attempts = () =>
    stage.receiver.sent.filter(({ path, text }) => path.startsWith("/channel/") && text.includes(name));
  await until(() => expect(attempts()).toHaveLength(1));
  const command = stage.senders.say("slack", `${name} 3`);
  await stage.deliver(command);
  await reaches(3);
  expect(wordsOf((await stage.arrival(command.replyPath)).body)).toContain("has 3 servers ready");
  // A second attempt would mean that the first had timed out, and that scaling may have waited for it.
  expect(attempts()).toHaveLength(1);
});

test.concurrent("what a receiver was too broken to take arrives after kill -9", async ({
  expect,
  onTestFinished,
}) => {
  let isDown = true;
  const own = await startStage(() => (isDown ? 503 : 200));
  onTestFinished(own.stop);
  const { name, events } = await own.addFleet("shop", {
    notify: { hook: { kind: "webhook" } },
    scale: WAITS_FOR_APPROVAL,
  });
  const command = own.senders.say("slack", `${name} 2`);
  await own.deliver(command);
  const proposalsIn = (posts) =>
    posts.flatMap(({ body }) => body.notices ?? []).filter(({ kind }) => kind === "proposal");
  await until(() => {
    expect(proposalsIn(own.receiver.sent)).not.toEqual([]);
    expect(own.receiver.sent.map(({ path }) => path)).toContain(command.replyPath);
  });
  const [refused] = proposalsIn(own.receiver.sent);

  await own.restart(() => {
    isDown = false;
  });
  await until(() => expect(proposalsIn(own.receiver.posts)).toEqual([refused]));
  expect(wordsOf((await own.arrival(command.replyPath)).body)).toContain("has 2 servers ready");
  expect(wordsOf((await own.deliver(command)).body)).toContain("handled already");
  expect(await events("request")).toHaveLength(1);
});

describe.concurrent("GitHub", () => {
  const runners = (name) => stage.addFleet(name, { github: { labels: "linux" } });

  test("each job holds one server until it completes, in any order of delivery", async ({ expect }) => {
    const { name: fleet, status, reaches, events } = await runners("runners");
    const report = async (...news) => {
      for (const [action, id, options] of news)
        expect((await stage.deliver(stage.senders.job(action, id, { fleet, ...options }))).status).toBe(200);
      return (await status()).desired;
    };
    expect(await report(["queued", 1], ["queued", 1], ["queued", 2, { asForm: true }])).toBe(3);
    await reaches(3);
    expect(await report(["completed", 3], ["in_progress", 3], ["queued", 3])).toBe(3);
    expect(await report(["completed", 1], ["completed", 1], ["queued", 1])).toBe(2);
    expect(await report(["completed", 2])).toBe(1);
    await reaches(1);
    expect(await events("request,cancelled")).toMatchObject([{ actor: "github" }, { actor: "github" }]);
  });

  test("a job that is forged, changed or for other runners changes nothing", async ({ expect }) => {
    const { name: fleet, status } = await runners("guarded-runners");
    const queued = (options = {}) => stage.senders.job("queued", 1, { fleet, ...options });
    const signed = queued({ labels: ["windows"] });
    expect(await stage.deliver(queued({ secret: "another-secret" }))).toMatchObject({ status: 401 });
    expect(await stage.deliver({ ...signed, body: signed.body.replace("windows", "linux") })).toMatchObject({
      status: 401,
    });
    expect(await stage.deliver(signed)).toEqual({
      status: 200,
      body: { outcomes: [expect.stringContaining("no pool has all of its labels")] },
    });
    expect(await status()).toMatchObject({ desired: 1, requests: [] });
  });
});
