import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { deedOf, sentenceOf } from "../../src/chat/grammar.ts";
import { Fault } from "../../src/text/fault.ts";
import { zoneNamed } from "../../src/time/zone.ts";

/** Already Tuesday in Tokyo. */
const NOW = Date.UTC(2027, 0, 4, 16);

function read(typed) {
  const sentence = sentenceOf(typed);
  if (sentence instanceof Fault) return sentence.cause;
  const { verb, fleet, name, rest } = sentence;
  if (["help", "status", "why"].includes(verb)) return { verb, fleet, name };
  const deed = deedOf(verb, rest, zoneNamed("Asia/Tokyo"), NOW);
  return deed instanceof Fault ? deed.cause : { verb, fleet, name, id: deed.id, ...deed.body };
}

describe("what people type", () => {
  test.each([
    ["web 5", { def: "5" }],
    ["web 5 for 2h", { def: "5", expire: "2h" }],
    ["  web\u00a0  5   FOR  2 Hours ", { def: "5", expire: "2 Hours" }],
    ["web to 5 servers for an hour.", { def: "5", expire: "1 hour" }],
    ["web 5 for half an hour", { def: "5", expire: "30m" }],
    ["web 5 1h 30m", { def: "5", expire: "1h 30m" }],
    ["web +2 until 18:00", { def: "+2", to: "18:00" }],
    ["web \u22121 till 6 p.m.", { def: "-1", to: "6 p.m." }],
    ["web 150% until midnight", { def: "150%", to: "24:00" }],
    ["web 0 until Friday at 6pm", { def: "0", to: "Friday 6pm" }],
    ["web 5 until tomorrow noon", { def: "5", to: "2027-01-06 12:00" }],
    ["web 5 from 9am today to 5pm", { def: "5", from: "2027-01-05 9am", to: "5pm" }],
    ["web launch", { rule: "launch" }],
    ["web up 2 hours", { rule: "up", expire: "2 hours" }],
    ["web 5 from 22:00 until 6:30", { def: "5", from: "22:00", to: "6:30" }],
    ["web 5 because 2 hours of errors in a day", { def: "5", reason: "2 hours of errors in a day" }],
    ["web=5", { def: "5" }],
    ["web -> 5 please", { def: "5" }],
    ["web 5 at 6pm for 2h", { def: "5", from: "6pm", expire: "2h" }],
    ["web 5 from 10pm until 00:30", { def: "5", from: "10pm", to: "00:30" }],
    ["web “launch” for 30 min", { rule: "launch", expire: "30 min" }],
    ["web up #2", { rule: "up #2" }],
    ["web 5 “waiting for Godot” for 2h", { def: "5", reason: "waiting for Godot", expire: "2h" }],
    ["web 5 for 2h ‘it’s busy’", { def: "5", reason: "it's busy", expire: "2h" }],
    ["web 5 for 2h, because we wait for Godot", { def: "5", expire: "2h", reason: "we wait for Godot" }],
    ['web 5 because of "the" launch', { def: "5", reason: 'of "the" launch' }],
    ["`/scale web 5`", { def: "5" }],
    ["w\u200beb 5", { def: "5" }],
  ])("%s asks for a count", (typed, body) => {
    expect(read(typed)).toEqual({ verb: "request", name: "web", ...body });
  });

  test.each([
    ["", { verb: "help" }],
    ["Help!", { verb: "help" }],
    ["STATUS", { verb: "status" }],
    ["?", { verb: "help" }],
    ["extend web +1h", { verb: "extend", name: "web", expire: "1h" }],
    ["status shop/", { verb: "status", fleet: "shop" }],
    ["why shop/web?", { verb: "why", fleet: "shop", name: "web" }],
    ["web", { verb: "why", name: "web" }],
    ["shop/status 3", { verb: "request", fleet: "shop", name: "status", def: "3" }],
    ["extend web 1h", { verb: "extend", name: "web", expire: "1h" }],
    [
      "extend web R-ABC12345 by 2 hours",
      { verb: "extend", name: "web", id: "r-abc12345", expire: "2 hours" },
    ],
    ["extend web until 8pm", { verb: "extend", name: "web", to: "8pm" }],
    ["cancel web all", { verb: "cancel", name: "web", id: "all" }],
    ["pause web for 1h because migration", { verb: "pause", name: "web", expire: "1h", reason: "migration" }],
    ["resume “web”", { verb: "resume", name: "web" }],
    ["approve p-1d9nu1k", { verb: "approve", name: "p-1d9nu1k" }],
  ])("%j is another command", (typed, meant) => {
    expect(read(typed)).toEqual(meant);
  });

  test.each([
    ["web 2h", "does not start with a count"],
    ["web 2 hours", '"hours" is not understood'],
    ["web 5 6", "has no unit"],
    ["web 1,000", "does not start with a count"],
    ["web 2.5", "is not a count"],
    ...[
      "web up 2",
      "web down to 2",
      "web - 2",
      "web — 2",
      "web to -2",
      "web - 2.",
      "web - 2, because load",
      "web to -2, please",
    ].map((typed) => [typed, "write 2 for that many"]),
    ["pause web because deploy for 10m", "may or may not be part of the reason"],
    ["web 5 because launch until 9pm for real", "may or may not be part of the reason"],
    ["web 5 from 12:30am", "has just passed in Asia/Tokyo"],
    ["web 5 until 1:00", "write 1:00pm"],
    ["web 5 from now until 1:00", "ambiguous"],
    ["web 5 from tomorrow 9am until 5:30", "ambiguous"],
    ["web 5 from 1pm until 10:30", "ambiguous"],
    ["web 5 because launch at 6pm", '"at 6pm" may or may not'],
    ["web 5 because deploy for 10m please", '"for 10m" may or may not'],
    ["web 5 until tonight", "is not a time, such as"],
    ["web 5 fo 2h", 'did you mean "for"'],
    ["web 5 untill 6pm", 'did you mean "until"'],
    ["web 5 until 6", "ambiguous"],
    ["web 5 until 6pm EST", "is not a time of day"],
    ["web 5 for", 'missing after "for"'],
    ["web 5 for the launch", 'a reason goes after "because"'],
    ["web 5 for 1h for 2h", "given twice"],
    ["web 5 for 1h until 6pm", "not both"],
    ["web 5 constructor", "is not understood"],
    ["cancel web now", "more than this command takes"],
    ["approve web all", "one id at a time"],
    ["pause web from 6pm", 'takes no "from"'],
    [`web 5 because ${"x".repeat(1000)}`, "over 1000 characters"],
  ])("%s is refused with its cause", (typed, cause) => {
    expect(read(typed)).toEqual(expect.stringContaining(cause));
  });
});

test("letter case and spacing never change what a command means, and no text throws", () => {
  const words =
    "web shop/ 5 +2 150% launch for until from because 2h 6pm tomorrow extend pause all \" ' / ,".split(" ");
  const command = fc.array(fc.oneof(fc.constantFrom(...words), fc.stringMatching(/^[!-~]{1,5}$/)), {
    maxLength: 7,
  });
  const meaningOf = (typed) => {
    const meant = read(typed);
    return typeof meant === "string" ? "refused" : JSON.stringify(meant).toLowerCase();
  };
  fc.assert(
    fc.property(command, (typed) => {
      expect(meaningOf(` ${typed.join(" \t").toUpperCase()}  `)).toBe(meaningOf(typed.join(" ")));
    }),
    { seed: 4, numRuns: 2_000 },
  );
});
