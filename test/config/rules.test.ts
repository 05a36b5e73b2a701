import { expect, test } from "vitest";
import { accepted, errorsOf, poolWith, withScale } from "./files.ts";

const withUp = (keys) => withScale(`default: { def: 1 }, up: { def: 4, mode: auto, ${keys} }`);

test.each([
  ["from: 08:00", "to", "needs a to"],
  ["from: 0 8 * * *", "to", "needs a to"],
  ["to: 18:00", "to", "must be a date"],
  ["from: 8am, to: 0 8 * * *", "to", "identical"],
  ["from: Mon 00:00, to: mon 12am", "to", "identical"],
  ["from: 2027-11-26, to: 2027-11-25", "to", "ends before it starts"],
  ["from: 2027-11-26 06:00, to: 2027-11-26 6am", "to", "are both Fri 2027-11-26 06:00"],
  ["from: 2027-11-26, to: 18:00", "to", "one edge is a date"],
  ["from: Mon, to: 2027-11-26", "to", "one edge is a date"],
  ["from: 2027-11-26, expire: 2027-11-01", "expire", "expires before"],
  ["expire: 2h", "expire", "needs a from"],
  ["from: Sat, expire: 03/04/2027", "expire", "year-month-day"],
  ["except: holidays", "except", "needs a from"],
  ["lead: 5m", "lead", "this rule has none"],
  ["name: down", "name", "another slot"],
])("%s is refused", (keys, key, cause) => {
  const path = `servers[0].scale.up.${key}`;
  expect(errorsOf(withUp(keys))).toMatchObject([{ line: 7, path, cause: expect.stringContaining(cause) }]);
});

test.each(["from: Sat, to: Sat", "from: 00:00, to: 24:00", 'from: 0 8 * * *, to: "0,1 8 * * *"'])(
  "%s are not identical edges",
  (keys) => expect(accepted(withUp(keys)).notes).toEqual([]),
);

test.each([
  ["default: { def: +2 }", "only up and down"],
  ["default: { def: 2.5 }", "is not a count"],
  ["default: { def: 5001 }", "over the limit"],
  ["default: { def: 1 }, max: { def: 2, from: Sat, lead: 5m }", "max takes no lead"],
  ["default: { def: 1 }, up: [{ name: a, def: 2 }, { name: A, def: 3 }]", "another rule"],
  ["default: { def: 1, mode: ondemand }", "at Mon 2027-01-04 00:00 default is closed"],
  ["default: { def: 1, from: Mon-Fri }", "at Sat 2027-01-09 00:00 default is closed"],
  ["default: { def: 1, from: Mon-Sun, except: holidays }", "at Wed 2027-01-06 00:00"],
  ["default: { def: 1, expire: 2031-12-31 }", "at Thu 2032-01-01 00:00"],
  ["default: [{ def: 1, to: 2029-12-31 }, { def: 2, from: 2030-01-02 }]", "at Tue 2030-01-01 00:00"],
])("%s is refused", (scale, cause) => {
  expect(errorsOf(withScale(scale))).toMatchObject([{ cause: expect.stringContaining(cause) }]);
});

test("defaults that cover the week between them need no fallback", () => {
  expect(poolWith("default: [{ def: 4, from: Mon-Fri }, { def: 1, from: weekends }]").rules).toHaveLength(2);
});

test("a stored revision opens although its default has run out", () => {
  const file = withScale("default: { def: 1, to: 2020-01-01 }");
  expect(accepted(file, { now: undefined }).fleet.pools.size).toBe(1);
});

test.each([
  ["def: -1", "up never lowers the count; did you mean down: -1?"],
  ["def: 4, to: 2026-12-31", "this rule is over and will not be in force again"],
  ["def: 4, mode: ondemand, from: Sat, lead: 5m", "not used: an ondemand rule starts when it is requested"],
])("up with %s gets a note", (keys, cause) => {
  expect(accepted(withScale(`default: { def: 1 }, up: { ${keys} }`)).notes).toMatchObject([{ cause }]);
});

test("a default that skips a day years ahead needs something to start from", () => {
  const file = withScale("default: { def: 2, mode: auto, from: Mon-Sun, except: holidays }");
  const [error] = errorsOf(file.replace(/holidays: \[.*?\]/, "holidays: [2035-05-01]"));
  expect(error.cause).toMatch(/^at Tue 2035-05-01 00:00 default is closed/);
});

test.each([
  ["min: { def: 20 }, max: { def: 10 }", "min 20 is above max 10, and max wins"],
  ["up: { def: 5, mode: auto, from: 8am, to: 6pm, expire: 2h }", "to ends each occurrence"],
])("%s is valid, with a note", (rules, note) => {
  const { notes } = accepted(withScale(`default: { def: 1 }, ${rules}`));
  expect(notes).toMatchObject([{ cause: expect.stringContaining(note) }]);
});

test.each([
  ["2027-12-24..2027-12-26", "put the start in from"],
  ["Fri midnight", "24:00"],
])("from: %s says what to write", (from, advice) => {
  const [error] = errorsOf(withScale(`default: { def: 1 }, up: { def: 2, from: ${from} }`));
  expect(error.cause).toContain(advice);
});
