import { expect, test } from "vitest";
import { datesInIcs } from "../../src/cli/ics.ts";

function datesOf(...events) {
  const lines = events.flatMap((event) => ["BEGIN:VEVENT", ...event.split(" "), "END:VEVENT"]);
  return datesInIcs(["BEGIN:VCALENDAR", ...lines, "END:VCALENDAR", ""].join("\r\n"), 2027);
}

test.each([
  ["one day with no end", "DTSTART;VALUE=DATE:20271224", ["2027-12-24"]],
  [
    "an end is not part of the event",
    "DTSTART;VALUE=DATE:20271224 DTEND;VALUE=DATE:20271227",
    ["2027-12-24..2027-12-26"],
  ],
  ["an end equal to the start", "DTSTART;VALUE=DATE:20271224 DTEND;VALUE=DATE:20271224", ["2027-12-24"]],
  ["a duration", "DTSTART;VALUE=DATE:20271231 DURATION:P2D", ["2027-12-31..2028-01-01"]],
  ["a date with no VALUE=DATE", "DTSTART:20271224 DTEND:20271225", ["2027-12-24"]],
  [
    "local times up to midnight",
    "DTSTART;TZID=Europe/Berlin:20271224T000000 DTEND;TZID=Europe/Berlin:20271225T000000",
    ["2027-12-24"],
  ],
  ["a cancelled event", "DTSTART;VALUE=DATE:20271224 STATUS:CANCELLED", []],
  [
    "a repeat with an exception",
    "DTSTART;VALUE=DATE:20271125 RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;COUNT=3 EXDATE;VALUE=DATE:20281123",
    ["2027-11-25", "2029-11-22"],
  ],
])("%s", (_, event, dates) => {
  expect(datesOf(event)).toEqual(dates);
});

test("an endless repeat is written out from last year to ten years ahead", () => {
  const dates = datesOf("DTSTART;VALUE=DATE:19700501 RRULE:FREQ=YEARLY");
  expect([dates[0], dates.at(-1), dates.length]).toEqual(["2026-05-01", "2037-05-01", 12]);
});

test("a moved repeat stands in for the original", () => {
  const series = "UID:a DTSTART;VALUE=DATE:20270501 RRULE:FREQ=YEARLY;COUNT=2";
  const moved = "UID:a RECURRENCE-ID;VALUE=DATE:20270501 DTSTART;VALUE=DATE:20270503";
  expect(datesOf(series, moved)).toEqual(["2027-05-03", "2028-05-01"]);
});

test("what cannot be read as dates is refused with its cause", () => {
  expect(datesOf("SUMMARY:Eve DTSTART:20271223T230000Z").cause).toMatch(/"Eve" has a time in UTC/);
  expect(datesOf("SUMMARY:Eve").cause).toMatch(/no start/);
  expect(datesOf("DTSTART:20270101T000000 RRULE:FREQ=SECONDLY").cause).toMatch(/repeats more than/);
  expect(datesOf().cause).toMatch(/no events/);
  expect(datesInIcs("<html></html>", 2027).cause).toMatch(/invalid line/);
});
