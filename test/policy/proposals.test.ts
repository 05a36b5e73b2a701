import { describe, expect, test } from "vitest";
import { decide } from "../../src/policy/decision.ts";
import { NO_FACTS } from "../../src/policy/facts.ts";
import { agreementAt } from "../../src/policy/start.ts";
import { poolWith } from "../config/files.ts";
import { at, desiredAt, TWO, WORK } from "./examples.ts";

const proposalsOf = (pool, facts, time) => decide(pool, facts, at(time)).proposals;
const applied = (pool, time) => ({ ...NO_FACTS, agreed: agreementAt(pool, at(time)) });

/** Goes through JSON, as stored answers do. */
function answered(pool, facts, time, approved) {
  return { ...facts, ...JSON.parse(JSON.stringify(proposalsOf(pool, facts, time)[0].answer(approved))) };
}

describe("a manual up", () => {
  const pool = poolWith(`${TWO}, up: { def: 6, ${WORK} }`);

  test("proposes, under one id for each occurrence", () => {
    const [first, later, next] = ["04 08:00", "04 17:00", "05 08:00"].map(
      (time) => proposalsOf(pool, NO_FACTS, time)[0],
    );
    expect(first).toMatchObject({ id: later.id, desired: 6, until: at("04 18:00") });
    expect(next.id).not.toBe(first.id);
    expect(desiredAt(pool, NO_FACTS, "04 08:00")).toEqual([2]);
  });

  test("is approved to the end of the occurrence", () => {
    const facts = answered(pool, NO_FACTS, "04 09:00", true);
    expect(desiredAt(pool, facts, "04 17:59", "04 18:00", "05 09:00")).toEqual([6, 2, 2]);
  });

  test("is rejected for that occurrence only", () => {
    const facts = answered(pool, NO_FACTS, "04 09:00", false);
    expect(["04 10:00", "05 10:00"].map((time) => proposalsOf(pool, facts, time).length)).toEqual([0, 1]);
  });

  test("is approved for expire where the occurrence has no end", () => {
    const endless = poolWith(`${TWO}, up: { def: 6, from: 2027-01-01, expire: 2h }`);
    expect(desiredAt(endless, answered(endless, NO_FACTS, "04 09:00", true), "04 10:59", "04 11:00")).toEqual(
      [6, 2],
    );
  });

  test.each([`up: { def: 2, ${WORK} }`, "up: { def: 6 }"])("proposes nothing as %s", (up) => {
    expect(decide(poolWith(`${TWO}, ${up}`), NO_FACTS, at("04 09:00"))).toMatchObject({
      desired: 2,
      proposals: [],
    });
  });

  test("is approved apart from the same rule in another zone", () => {
    const twins = poolWith(`${TWO}, up: [{ def: 6, ${WORK} }, { def: 6, ${WORK}, time_zone: Europe/Oslo }]`);
    const { standing } = proposalsOf(twins, NO_FACTS, "04 09:00")[1];
    expect(standing.rule.key).not.toBe(twins.rules[1].key);
  });
});

describe("a manual default", () => {
  const pool = poolWith(`default: [{ def: 2 }, { def: 6, ${WORK} }]`);

  test("holds the count agreed by applying, until each change is approved", () => {
    const night = applied(pool, "04 00:00");
    expect(desiredAt(pool, night, "04 01:00", "04 09:00")).toEqual([2, 2]);
    const day = answered(pool, night, "04 09:00", true);
    expect(desiredAt(pool, day, "04 09:00", "04 19:00")).toEqual([6, 6]);
    expect(desiredAt(pool, answered(pool, day, "04 19:00", true), "04 19:00")).toEqual([2]);
  });

  test("proposes again the evening after a rejection", () => {
    const facts = answered(pool, applied(pool, "04 09:00"), "04 19:00", false);
    expect(facts.verdicts).toMatchObject([{ until: at("05 08:00") }]);
    expect(["04 20:00", "05 19:00"].map((time) => proposalsOf(pool, facts, time).length)).toEqual([0, 1]);
  });

  test("stays rejected where nothing comes round again", () => {
    const ended = poolWith("default: { def: 6, to: 2027-01-04 }, fallback: { def: 1 }");
    const facts = answered(ended, applied(ended, "04 09:00"), "05 09:00", false);
    expect(decide(ended, facts, at("20 09:00"))).toMatchObject({ desired: 6, proposals: [] });
  });

  test("over an auto one needs approval for each occurrence, and none to end", () => {
    const mixed = poolWith(`default: [{ def: 2, mode: auto }, { def: 6, ${WORK} }]`);
    const facts = answered(mixed, applied(mixed, "04 00:00"), "04 09:00", true);
    expect(desiredAt(mixed, facts, "04 09:00", "04 19:00", "05 09:00")).toEqual([6, 2, 2]);
  });

  test("keeps one proposal from its lead to its end", () => {
    const led = poolWith(`default: { def: 6, ${WORK}, lead: 10m }, fallback: { def: 1 }`);
    const [early, late] = ["04 07:55", "04 09:00"].map((time) =>
      proposalsOf(led, applied(led, "04 00:00"), time),
    );
    expect(early).toMatchObject([{ id: late[0].id, desired: 6 }]);
  });
});
