import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { countOf, parseDef } from "../../src/config/def.ts";
import { parseImageQuery } from "../../src/config/image.ts";
import { LABEL, parseLabels } from "../../src/config/labels.ts";
import { parseExpire } from "../../src/config/schemas.ts";
import { Ask, admit } from "../../src/policy/admission.ts";
import { NO_FACTS } from "../../src/policy/facts.ts";
import { Fault } from "../../src/text/fault.ts";
import { inDateOrder, parseDayRange, rangeAround } from "../../src/time/calendar.ts";
import { parseDuration } from "../../src/time/duration.ts";
import { instantOf, parseEdge, recurrenceOf } from "../../src/time/edge.ts";
import { DAY } from "../../src/time/units.ts";
import { parseZone, UTC } from "../../src/time/zone.ts";
import { NOW, poolWith, read, withScale } from "./files.ts";
import { scaled, soup } from "./generators.ts";

const DATES = ["2027-02-28", "2027-11-26T06:00:30.5+05:30", "1970-1-1 12am", "2999-12-31 24:00 utc"];
const DURATIONS = ["45s", "1h30m", "1.5 days", "1 hour and 5 minutes", "P1DT1M"];
const CRONS = ["*/15 8-18 * * 1-5", "0 18 L * *", "0 0 29 2 *", "5/15 9 15W jan-mar ?", "0 9 * * Sun#2"];
const EDGES = [...DATES, ...CRONS, "Mon-Fri 08:00", "weekends 6:30 p.m.", "Sat,Sun", "noon", "24:00"];
const DEFS = ["4", "+2", "- 1", "150%", "12.25 %", "5000.0"];

const finite = (...numbers) => {
  for (const number of numbers) expect(Number.isFinite(number), String(number)).toBe(true);
};

function checkEdge(edge) {
  expect(parseEdge(edge.text)).toEqual(edge);
  for (const side of ["start", "end"]) {
    if (edge.kind === "date") finite(instantOf(edge, side, UTC));
    else finite(recurrenceOf(edge, side).after(NOW), recurrenceOf(edge, side).latest(NOW));
  }
}

function checkDuration(ms) {
  expect(Number.isInteger(ms) && ms >= 0 && ms <= 366 * DAY, String(ms)).toBe(true);
}

/** Each parser with texts that it accepts, and what holds for everything that it accepts. */
const PARSERS = [
  [parseEdge, EDGES, checkEdge],
  [parseDuration, DURATIONS, checkDuration],
  [parseExpire, [...DATES, ...DURATIONS], (end) => (end.kind ? checkEdge(end) : checkDuration(end))],
  [
    parseDef,
    DEFS,
    (def) => {
      finite(countOf(def, 5_000));
      expect(parseDef(def.text)).toEqual(def);
    },
  ],
  [
    parseDayRange,
    ["2027-12-24", "2027-12-24..2028-1-6"],
    ({ start, end }) => expect([start % DAY, end % DAY, end > start]).toEqual([0, 0, true]),
  ],
  [
    parseZone,
    ["UTC", "Europe/Berlin", "america/st_johns", "Etc/GMT+5", "Asia/Kolkata", "CET"],
    (zone) => {
      finite(zone.toWall(NOW), zone.toInstant(NOW));
      expect(parseZone(zone.name)).toBe(zone);
    },
  ],
  [
    parseLabels,
    ["use: web, tier=front", "a\nb: c"],
    (labels) => {
      const written = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
      expect(parseLabels(written.join())).toEqual(labels);
    },
  ],
  [
    parseImageQuery,
    ["name: debian-12 | arch: x86_64", "label: a=b \\| owner=self"],
    (query) => {
      const fields = Object.entries(query).filter(([, value]) => value);
      expect(parseImageQuery(fields.map((field) => field.join(": ")).join(" | "))).toEqual(query);
    },
  ],
];

const NUMBERS = [
  "0",
  "00",
  "60",
  "1e309",
  "NaN",
  "Infinity",
  "0x10",
  "-1",
  "0.0000001",
  "9".repeat(17),
  "9".repeat(150),
];
const LOOKALIKES = [
  ..."\0\n\u00a0\u2028\u200b\u202e\u2013\u0130\u212a\u017f\uff18\u0663",
  "\ud800",
  "__proto__",
];
const splinters = fc.oneof(
  fc.constantFrom("", ...NUMBERS, ...LOOKALIKES),
  fc.string({ maxLength: 1 }),
  fc.string({ unit: "binary", maxLength: 2 }),
);

function nearly(valid) {
  const edits = fc.array(fc.tuple(fc.nat(40), fc.nat(2), splinters), { maxLength: 2 });
  return fc.tuple(fc.constantFrom(...valid), edits).map(([text, list]) =>
    list.reduce((edited, [where, cut, splinter]) => {
      const at = where % (edited.length + 1);
      return edited.slice(0, at) + splinter + edited.slice(at + cut);
    }, text),
  );
}

describe.each(PARSERS.map((row) => [row[0].name, ...row]))("%s", (_, parse, valid, check) => {
  function expectAnswer(text) {
    const answer = parse(text);
    if (answer instanceof Fault) expect(answer.cause).toMatch(/^[^\n]{1,800}$/);
    else check(answer);
  }

  test("answers any text with a sound value or a short fault", async () => {
    for (const text of valid) expect(parse(text)).not.toBeInstanceOf(Fault);
    const texts = fc.oneof({ arbitrary: nearly(valid), weight: 4 }, soup, fc.string({ unit: "binary" }));
    await fc.assert(fc.property(texts, expectAnswer), scaled(1_000));
  });

  // Exponential matching would not finish the short ones, nor quadratic the long.
  test("answers long runs of one piece", () => {
    for (const piece of ["1", " ", "a ", "1h", "1.", "1,", "a=", "1-", "* ", "1w", "|", ".."]) {
      for (const length of [170, 960, 200_000]) {
        const run = piece.repeat(length / piece.length);
        for (const start of ["", "p", "2027-01-01 ", valid[0]]) expectAnswer(`${start}${run}!`);
      }
    }
  });
});

test("labels read back as they are written", async () => {
  const word = fc.stringMatching(new RegExp(LABEL.source));
  const property = fc.property(fc.dictionary(word, word), fc.constantFrom(": ", "="), (labels, sign) => {
    expect(
      parseLabels(
        Object.entries(labels)
          .map((label) => label.join(sign))
          .join(", "),
      ),
    ).toEqual(labels);
  });
  await fc.assert(property, scaled(100));
});

test("any instant reads back from its ISO form", async () => {
  const property = fc.property(fc.integer({ min: 0, max: Date.UTC(2999, 11, 31) }), (instant) => {
    expect(instantOf(parseEdge(new Date(instant).toISOString()), "start", UTC)).toBe(instant);
  });
  await fc.assert(property, scaled(200));
});

test("a calendar holds the same days in whatever order they are written", async () => {
  const range = fc.tuple(fc.nat(60), fc.nat(9)).map(([start, more]) => ({ start, end: start + more + 1 }));
  const property = fc.property(fc.array(range), fc.nat(70), (ranges, day) => {
    const isInside = ranges.some(({ start, end }) => start <= day && day < end);
    expect(rangeAround([inDateOrder(ranges)], day) !== undefined).toBe(isInside);
  });
  await fc.assert(property, scaled(300));
});

test("any window that is accepted has occurrences in order", async () => {
  const edge = fc.option(fc.oneof(fc.constantFrom(...EDGES), nearly(EDGES)));
  const rules = fc.record({
    from: edge,
    to: edge,
    expire: fc.constantFrom(null, null, null, "90m", "366d", ...DATES),
    except: fc.constantFrom(null, "holidays"),
    time_zone: fc.constantFrom("UTC", "Australia/Lord_Howe", "Pacific/Apia", "America/Santiago"),
  });
  const property = fc.property(rules, fc.integer({ min: NOW, max: NOW + 1e11 }), (rule, at) => {
    const file = withScale(`default: { def: 1 }, up: ${JSON.stringify({ def: 2, mode: "auto", ...rule })}`);
    const window = read(file).fleet?.pools.get("web").rules[1].window;
    if (!window) return;
    const [open, next] = [window.open(at), window.next(at)];
    if (open) expect(open.start <= at && at < open.end).toBe(true);
    if (next) expect(at < next.start && next.start < next.end).toBe(true);
    expect(window.longestMs(at)).toBeGreaterThanOrEqual(0);
  });
  await fc.assert(property, scaled(500));
});

describe("requests", () => {
  test.each([
    ["def", (length) => `${"0".repeat(length - 1)}4`],
    ["from", (length) => `Mon${" ".repeat(length - 6)}8am`],
    ["to", (length) => `Mon${" ".repeat(length - 6)}8am`],
    ["expire", (length) => `2${" ".repeat(length - 2)}h`],
    ["expire", (length) => `2027-01-05${" ".repeat(length - 13)}8am`],
  ])("%s holds 200 characters and no more", (key, make) => {
    expect(Ask.safeParse({ [key]: make(200) }).success).toBe(true);
    for (const length of [201, 16_000])
      expect(Ask.safeParse({ [key]: make(length) }).error.message).toMatch(/is over \d+ characters/);
  });

  test("any that is admitted has a finite start and a later end", async () => {
    const pool = poolWith("default: { def: 1 }, max: { def: 9 }");
    const sometimes = (valid) => fc.oneof(fc.constant(undefined), fc.constantFrom(...valid), nearly(valid));
    const asks = fc.record({
      def: fc.constantFrom(...DEFS),
      from: sometimes(EDGES),
      to: sometimes(EDGES),
      expire: sometimes([...DATES, ...DURATIONS]),
    });
    const property = fc.property(asks, (body) => {
      const ask = Ask.safeParse(body).data;
      const request = ask && admit(pool, NO_FACTS, ask, "r1", NOW);
      if (!request || request instanceof Fault) return;
      finite(request.from, request.until);
      expect(request.until).toBeGreaterThan(request.from);
    });
    await fc.assert(property, scaled(1_000));
  });
});
