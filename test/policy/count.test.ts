import { expect, test } from "vitest";
import { decide } from "../../src/policy/decision.ts";
import { NO_FACTS } from "../../src/policy/facts.ts";
import { meaningsOf } from "../../src/policy/meaning.ts";
import { nextChange, serverHours, timeline, wantedSoon } from "../../src/policy/timeline.ts";
import { EXAMPLE, NOW, poolWith, web } from "../config/files.ts";
import { at, desiredAt, TWO, WORK } from "./examples.ts";

const auto = (def, keys = "disabled: false") => `{ def: ${def}, mode: auto, ${keys} }`;
const TODAY = "from: 2027-01-04, to: 2027-01-04";
const NOON = at("04 12:00");

test.each([
  ["up never lowers", `${TWO}, up: ${auto(1)}`, 2],
  ["down never raises", `${TWO}, down: ${auto(5)}`, 2],
  ["up wins a tie", `${TWO}, up: ${auto(6, WORK)}, down: ${auto(1, WORK)}`, 6],
  ["a dated down beats a weekly up", `${TWO}, up: ${auto(6, WORK)}, down: ${auto(1, TODAY)}`, 1],
  ["relative rules refer to default", `${TWO}, up: [${auto("+2")}, ${auto("+3", WORK)}]`, 5],
  ["percentages round up", `default: ${auto(3)}, up: ${auto("150%")}`, 5],
  ["110% of 10 is 11", `default: ${auto(10)}, up: ${auto("110%")}`, 11],
  ["a count stops at zero", `${TWO}, down: ${auto(-5)}`, 0],
  ["a disabled rule does nothing", `${TWO}, up: ${auto(6, "disabled: true")}`, 2],
  ["a disabled default switches scaling off", `default: ${auto(2, "disabled: true")}, min: { def: 1 }`, null],
  ["fallback comes before min", `default: ${auto(5, "from: Sat")}, fallback: { def: 3 }, min: { def: 1 }`, 3],
  ["min is the last resort", `default: ${auto(5, "expire: 2027-01-03")}, min: { def: 1 }`, 1],
  ["the most specific default wins", `default: [${auto(9)}, ${auto(3, WORK)}, ${auto(4, "from: Mon")}]`, 4],
  ["of equal maxes the smallest wins", `default: ${auto(9)}, max: [{ def: 5 }, { def: 4 }]`, 4],
  ["a specific max wins", `default: ${auto(9)}, max: [{ def: 4 }, { def: 7, ${WORK} }]`, 7],
  ["max wins over min", `${TWO}, min: { def: 5 }, max: { def: 3 }`, 3],
  ["a rule has its own zone", `${TWO}, up: ${auto(6, `${WORK}, time_zone: Asia/Tokyo`)}`, 2],
])("%s", (_, scale, desired) => expect(decide(poolWith(scale), NO_FACTS, NOON).desired).toBe(desired));

test.each([
  [`${TWO}, up: ${auto("+3", "from: Sat")}`, 5],
  [`${TWO}, up: ${auto("+2")}, min: { def: 5 }`, 5],
  [`default: ${auto(2, WORK)}, up: ${auto("+2")}, min: { def: 5 }`, 7],
  [`${TWO}, up: { def: 9, mode: ondemand }, max: { def: 3, from: Sat }`, 9],
])("without max, the ceiling of %s is %d", (scale, max) => {
  expect(decide(poolWith(scale), NO_FACTS, NOON).max).toBe(max);
});

test("except skips an occurrence by the day on which it starts", () => {
  const pool = poolWith(`${TWO}, up: ${auto(6, "from: 22:00, to: 06:00, except: holidays")}`);
  expect(desiredAt(pool, NO_FACTS, "06 03:00", "06 23:00", "07 03:00", "07 23:00")).toEqual([6, 2, 2, 6]);
});

test.each([
  ["opens an up early", `up: ${auto(6, `${WORK}, lead: 10m`)}`, "04 00:00", "04 07:50", 6],
  ["closes a down early", `down: ${auto(1, `${WORK}, lead: 10m`)}`, "04 09:00", "04 17:50", 2],
  ["does not open a down early", `down: ${auto(1, `${WORK}, lead: 10m`)}`, "04 00:00", "04 08:00", 1],
  [
    "looks across days that join up",
    `down: ${auto(1, "from: Mon-Tue, lead: 30h")}`,
    "04 00:00",
    "04 18:00",
    2,
  ],
  ["of auto is the measured boot time", `up: ${auto(6, `${WORK}, lead: AUTO`)}`, "04 00:00", "04 07:59", 6],
])("a lead %s", (_, rule, from, change, desired) => {
  const facts = { ...NO_FACTS, bootMs: 60_000 };
  expect(nextChange(poolWith(`${TWO}, ${rule}`), facts, at(from))).toEqual({ at: at(change), desired });
});

test("a long lead on countless occurrences that join up looks only so far", () => {
  const pool = poolWith(`${TWO}, down: ${auto(1, 'from: "* * * * *", expire: 1m, lead: 366d')}`);
  expect(wantedSoon(pool, NO_FACTS, NOON)).toBe(1);
});

test("servers that are wanted back within five minutes are kept", () => {
  const pool = poolWith(`${TWO}, up: ${auto(6, "from: 00:00, to: 23:50")}`);
  expect(desiredAt(pool, NO_FACTS, "04 23:55")).toEqual([2]);
  expect(["04 23:54", "04 23:55"].map((time) => wantedSoon(pool, NO_FACTS, at(time)))).toEqual([2, 6]);
});

test("a timeline starts at from, and has only the changes before to", () => {
  const pool = poolWith(`${TWO}, up: ${auto(6, "from: Mon-Tue")}`);
  const changes = [...timeline(pool, NO_FACTS, NOON, at("11 00:00"))];
  expect(changes).toEqual([
    { at: NOON, desired: 6 },
    { at: at("06 00:00"), desired: 2 },
  ]);
  expect(serverHours(changes, at("11 00:00"))).toBe(36 * 6 + 120 * 2);
  expect(nextChange(poolWith(TWO), NO_FACTS, NOON)).toBeUndefined();
});

test("reasons tell how the count came about", () => {
  const scales = [
    `${TWO}, up: ${auto("400%", WORK)}, down: ${auto(3)}, max: { def: 5 }`,
    `default: ${auto(2, "from: Sat")}, fallback: { def: 1 }, min: { def: 3, from: 12:05, to: 13:00, lead: 10m }`,
    `${TWO}, up: ${auto(4, "from: 13:05, to: 14:00, lead: 10m, time_zone: Europe/Oslo")}`,
    `${TWO}, min: { def: 5 }, max: { def: 2 }`,
    `${TWO}, up: { def: 6, ${WORK} }`,
    `default: ${auto(2, "disabled: true")}`,
  ];
  expect(scales.map((scale) => decide(poolWith(scale), NO_FACTS, NOON).reasons)).toMatchInlineSnapshot(`
    [
      [
        "default gives 2",
        "down is in force, and the count is at most 3 already",
        "up (Mon-Fri 08:00 to 18:00) raises it to 8 (400% of default) until Mon 2027-01-04 18:00",
        "max limits it to 5",
      ],
      [
        "default is not in force, so fallback gives 1",
        "min raises it to 3",
      ],
      [
        "default gives 2",
        "up (13:05 to 14:00 in Europe/Oslo) raises it to 4, ahead of its opening at Mon 2027-01-04 12:05",
      ],
      [
        "default gives 2",
        "min 5 is above max 2, and max wins",
      ],
      [
        "default gives 2",
        "up (Mon-Fri 08:00 to 18:00) waits for approval to make it 6 (proposal p-11fxcxv)",
      ],
      [
        "left alone: its default is disabled",
      ],
    ]
  `);
});

test("each rule is put in words", () => {
  const meanings = meaningsOf(web(EXAMPLE), NOW);
  expect(meanings.map(({ rule, meaning }) => `${rule}: ${meaning}`)).toMatchInlineSnapshot(`
    [
      "default: 3 servers",
      "up #1: at least default +4, Mon-Sat 07:30 to 19:00 except closed (UTC, longest occurrence 11h30m); servers start 5m before it opens",
      "up "sale": at least 15 servers; waits for a request that names it, then lasts 3h",
      "down: at most 50% of default, 0 1 * * * to 5am (UTC, longest occurrence 4h); waits for approval each time (mode: auto would not)",
      "min: never under 1 server",
      "max: never over 20 servers",
    ]
  `);
});

test.each([
  ["default: { def: 2 }, min: { def: 1, from: Sat }", [null, null]],
  [`default: [{ def: 2 }, { def: 6, ${WORK} }]`, ["approval", "approval"]],
  [`default: [{ def: 2 }, ${auto(6, WORK)}]`, [null, null]],
  [`${TWO}, up: { def: 6 }, down: { def: 1, from: Sat }`, [null, "request", "approval"]],
])("the rules of %s wait for %j", (scale, waits) => {
  expect(meaningsOf(poolWith(scale), NOW).map((meaning) => meaning.waits)).toEqual(waits);
});
