import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseDayRange } from "../../src/time/calendar.ts";
import { formatDuration, parseDuration } from "../../src/time/duration.ts";
import { instantOf, parseEdge, recurrenceOf } from "../../src/time/edge.ts";
import { parseZone } from "../../src/time/zone.ts";

const MONDAY = Date.parse("2027-01-04T00:00Z");
const berlin = parseZone("Europe/Berlin");

describe("edges", () => {
  test.each([
    ["8:00", "01-04T08:00"],
    ["8am", "01-04T08:00"],
    ["12 a.m.", "01-05T00:00"],
    ["12pm", "01-04T12:00"],
    ["6:30 PM", "01-04T18:30"],
    ["24:00", "01-05T00:00"],
    ["fri 18:00", "01-08T18:00"],
    ["Fri-Mon 9:00", "01-04T09:00"],
    ["Wed,Friday 9am", "01-06T09:00"],
    ["weekends 08:00", "01-09T08:00"],
    ["  TUES \u2013 thurs   7:00 ", "01-05T07:00"],
    ["Sat", "01-09T00:00"],
    ["30 6 * * 1-5", "01-04T06:30"],
    ["0 0 * * Sun#2", "01-10T00:00"],
    ["0 18 L * *", "01-31T18:00"],
    ["0 9 * * 5L", "01-29T09:00"],
    ["0 9 * * 0", "01-10T09:00"],
    ["0 9 * * 7", "01-10T09:00"],
    ["0 9 * * sat-sun", "01-09T09:00"],
    ["0 9 * * ?", "01-04T09:00"],
    ["0 9 20 * Wed", "01-06T09:00"],
  ])("%j first matches at %s", (text, match) => {
    expect(recurrenceOf(parseEdge(text), "start").after(MONDAY)).toBe(Date.parse(`2027-${match}Z`));
  });

  test.each([
    ["2027-11-26", "start", "2027-11-25T23:00Z"],
    ["2027-11-26", "end", "2027-11-26T23:00Z"],
    ["2027-11-26 06:00", "end", "2027-11-26T05:00Z"],
    ["2027-11-26T06:00:30.000Z", "start", "2027-11-26T06:00:30Z"],
    ["2027-11-26T06:00-04:00", "start", "2027-11-26T10:00Z"],
  ])("%s as the %s in Berlin is %s", (text, side, instant) => {
    expect(instantOf(parseEdge(text), side, berlin)).toBe(Date.parse(instant));
  });

  test.each([
    ["8", "ambiguous"],
    ["Mon 8", "ambiguous"],
    ["03/04/2027", "ambiguous"],
    ["2027-02-29", "does not exist"],
    ["24:01", "does not exist"],
    ["13pm", "does not exist"],
    ["0 0 30 2 *", "never matches"],
    ["0 0 8 * * *", "a cron has five"],
    ["0 24 * * *", "not a valid cron"],
    ["08:00-18:00", "put the start in from and the end in to"],
    ["Mo-Fr", "not a day of the week"],
    ["2027-11-26T06:00+25:00", "not a UTC offset"],
  ])("%j is refused: %s", (text, cause) => expect(parseEdge(text).cause).toContain(cause));
});

describe("durations", () => {
  test.each([
    ["45s", 45],
    ["90m", 5400],
    ["1h30m", 5400],
    ["1.5H", 5400],
    ["2 hours", 7200],
    ["1 hour and 5 minutes", 3900],
    ["PT2H", 7200],
    ["P1DT1M", 86_460],
  ])("%s is %d seconds", (text, seconds) => expect(parseDuration(text)).toBe(seconds * 1000));

  test.each([
    ["120", "no unit"],
    ["1h30", "not a duration"],
    ["P1M", "not a duration"],
    ["-2h", "not a duration"],
    ["367d", "366 days"],
  ])("%s is refused: %s", (text, cause) => expect(parseDuration(text).cause).toContain(cause));

  test("what is formatted reads back", async () => {
    const property = fc.property(fc.nat(366 * 86_400), (seconds) => {
      expect(parseDuration(formatDuration(seconds * 1000))).toBe(seconds * 1000);
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe("zones", () => {
  test("any letter case", () => expect(parseZone("america/NEW_york").name).toBe("America/New_York"));

  test.each([
    ["Rome", 'did you mean "Europe/Rome"'],
    ["new york", 'did you mean "America/New_York"'],
    ["Europe/Berlim", 'did you mean "Europe/Berlin"'],
    ["BST", "region and city"],
    ["+02:00", "region and city"],
  ])("%s is refused: %s", (text, cause) => expect(parseZone(text).cause).toContain(cause));
});

test.each([
  ["2027-12-26..2027-12-24", "ends before it starts"],
  ["2027-12-24 08:00", "whole days"],
  ["2027-12-24..2027-12-25..2027-12-26", "more than two ends"],
])("the calendar entry %s is refused: %s", (text, cause) =>
  expect(parseDayRange(text).cause).toContain(cause),
);
