import { expect, test } from "vitest";
import { plural, quote, suggest, tidy } from "../../src/text/words.ts";

test("a quote is one short line", () => {
  expect(quote("a\nb")).toBe('"a\\nb"');
  expect(quote("x".repeat(500))).toBe(`"${"x".repeat(80)}…"`);
});

test.each([
  ["form", ["from", "to"], '; did you mean "from"?'],
  ["holidays", ["HOLIDAYS", "sales"], '; did you mean "HOLIDAYS"?'],
  ["banana", ["from", "to"], "; choose from from, to"],
  ["banana", [], ""],
])("the suggestion for %s among %j", (word, known, tail) => expect(suggest(word, known)).toBe(tail));

test("tidy folds the spaces and dashes of word processors", () => {
  expect(tidy(" Mon\u2013Fri\u00a0 08:00\n")).toBe("Mon-Fri 08:00");
});

test("plural", () => expect([0, 1].map((count) => plural(count, "pool"))).toEqual(["0 pools", "1 pool"]));
