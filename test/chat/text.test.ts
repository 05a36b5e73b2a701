import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PLATFORMS } from "../../src/config/chat.ts";
import { payloadFor } from "../../src/messages/payloads.ts";
import { MINUTE } from "../../src/time/units.ts";
import { poolOn } from "../support/fleet-files.ts";
import { wordsOf } from "../support/senders.ts";
import { chatRig } from "./chat-rig.ts";

const LIMITS = { slack: 3000, discord: 2000, mattermost: 4000 };
const TRICKS = [
  ..."@everyone @here @channel <!channel> <@U1> <@&123> <#C1> ~town-square #tag :smile: :100: </ban:1> <t:1:R>".split(
    " ",
  ),
  ..."[click](https://evil.example) <https://evil.example|bank> www.evil.example a@evil.example mailto:x".split(
    " ",
  ),
  ..."**b** _i_ ~~s~~ ||spoiler|| `c` ``` \\ &lt; &#64;all $x$ \n# \n> \n- \u202e \u2028 @\u200ball \ud83d".split(
    " ",
  ),
];

/** What is left for a platform to act on, once its escapes are taken out. */
function expectPlain(platform, payload) {
  const { text, content = text, blocks, allowed_mentions } = payload.data ?? payload;
  expect(content.length).toBeLessThanOrEqual(LIMITS[platform]);
  expect(content.isWellFormed()).toBe(true);
  const [title, ...lines] = content.split("\n").filter((line) => !/^Cancel: `\/scale [\w /-]+`$/.test(line));
  for (const line of lines) expect(line).toMatch(/^(•|…) /);
  const body = [title.replace(/^\*\*|\*\*$/g, ""), ...lines].join("\n");
  expect(body.replace(/\\(.)/g, "$1")).not.toMatch(
    /[@<~#][\w!@#/]|:\/\/|:[a-z]|:100:(?!\d)|\.[a-z]|[\u202e\u2028]/i,
  );
  if (platform === "slack") {
    expect(blocks[0].text).toEqual({ type: "plain_text", text, emoji: false });
    expect([payload.mrkdwn, /[<>]|&(?!amp;|lt;|gt;)/.test(text)]).toEqual([false, false]);
  } else expect(body.replace(/\\./g, "")).not.toMatch(/[\\`*_~|[\]<>&$]/);
  if (platform === "discord") expect(allowed_mentions).toEqual({ parse: [] });
}

describe.each(PLATFORMS)("in %s", (platform) => {
  test("any text stays text, and fits", () => {
    const piece = fc.oneof(fc.constantFrom(...TRICKS), fc.string({ unit: "binary", maxLength: 4 }));
    const text = fc
      .tuple(fc.array(piece, { maxLength: 6 }), fc.constantFrom(1, 1, 40))
      .map(([pieces, times]) => `x${pieces.join("").repeat(times)}x`);
    fc.assert(
      fc.property(text, fc.array(text, { maxLength: 12 }), (title, lines) =>
        expectPlain(platform, payloadFor(platform, { title, lines }, { offers: "chat" })),
      ),
      { seed: 4, numRuns: 200 },
    );
  });

  test("a reason, a title and a mistyped name get no mention, link or markup through", async () => {
    const notify = { ops: { kind: platform, about: "counts" } };
    const { rig, say } = await chatRig(undefined, { file: { notify } });
    const reason = "@channel <!here> [x](https://evil.example) *now* `a`";
    await rig.request({ def: "3", reason });
    await rig.wait(MINUTE);
    const replies = [await say("why web", { platform }), await say("@everyone 5", { platform })];
    expect(replies[0].words.replaceAll("&lt;", "<").replaceAll("&gt;", ">")).toContain(reason);
    for (const payload of [...replies.map((reply) => reply.payload), rig.inbox.posts[0].body])
      expectPlain(platform, payload);
  });
});

test("with 1,000 pools every reply and notice fits, and what needs a person comes first", async () => {
  const nameOf = (index) => `${"p".repeat(40)}-${index}`;
  const window = { def: 1, from: "08:05", to: "09:00" };
  const pools = Array.from({ length: 1000 }, (_, index) =>
    poolOn("hetzner", 0, {
      hostname: nameOf(index),
      scale: { up: index === 777 ? { def: 1, from: "07:00", to: "08:04" } : window },
    }),
  );
  const notify = Object.fromEntries([...PLATFORMS, "webhook"].map((kind) => [kind, { kind }]));
  const { rig, say } = await chatRig(pools, { file: { notify } });
  for (const platform of PLATFORMS) {
    const { payload, words } = await say("status", { platform });
    expectPlain(platform, payload);
    expect(words).toMatch(
      new RegExp(
        `1000 pools: 1000 steady\\S*\n• shop/${nameOf(777)}: .*1 proposal[^]*… and 9\\d\\d more lines$`,
      ),
    );
    expectPlain(platform, (await say("nowhere 5", { platform })).payload);
  }
  await rig.until("08:06");
  for (const platform of PLATFORMS) {
    const [{ body }, ...others] = rig.inbox.at(`/channel/${platform}`);
    expect([wordsOf(body), others]).toEqual([
      expect.stringContaining("shop: 999 changes (999 × proposal)"),
      [],
    ]);
    expect((body.content ?? body.text).length).toBeLessThanOrEqual(LIMITS[platform]);
  }
  expect(rig.inbox.at("/channel/webhook").flatMap(({ body }) => body.notices)).toHaveLength(999);
});
