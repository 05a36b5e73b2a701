import { execFileSync } from "node:child_process";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/config/limits.ts";
import { readSource } from "../../src/config/source.ts";
import { accepted, errorsOf, HEAD, NOW, poolWith, withPool, withScale } from "./files.ts";
import { REFUSED, realistic, VALID } from "./large-files.ts";

// One for each way in which memory is saved. ALL_FILES=1 reads the others too.
const SAMPLE = [
  "2,000 pools",
  "4,000 crons",
  "inherited crons and calendars",
  "a flat list within the values",
  "bad escapes",
  "one long value",
  "unknown keys",
];

test("large files are read or refused within 96 MB of heap", () => {
  const names = process.env.ALL_FILES ? Object.keys({ ...VALID, ...REFUSED }) : SAMPLE;
  const script = join(import.meta.dirname, "read-large-files.ts");
  const flags = ["--max-old-space-size=96", "--max-semi-space-size=4"];
  const output = execFileSync(process.execPath, [...flags, script, ...names], { encoding: "utf8" });
  const answers = output.trim().split("\n").map(JSON.parse);
  expect(answers.map(({ name, cause }) => [name, cause])).toEqual(
    names.map((name) => [name, REFUSED[name] && expect.stringContaining(REFUSED[name][1])]),
  );
});

test.each([
  "commas",
  "blank lines",
  "deep JSON",
  "a flat JSON list",
  "aliases of long text",
  "one long key",
  "a long endpoint",
  "inherited labels",
  "bad inherited rules",
  "too many crons",
  "windows that take long to follow",
])("the limit is named: %s", (name) => {
  const [make, cause] = REFUSED[name];
  expect(errorsOf(make()).at(-1).cause).toContain(cause);
});

const names = (count) => Array.from({ length: count }, (_, index) => `c${index}`);

test.each([
  ["200 keys", withPool(`labels: { ${names(LIMITS.mapKeys + 1).join(": a, ")}: a }`)],
  ["10 calendars", withScale(`up: { def: 1, from: Mon, except: [${names(LIMITS.calendarsPerRule + 1)}] }`)],
])("the limit of %s is named with its line", (cause, file) => {
  expect(errorsOf(file)).toContainEqual(
    expect.objectContaining({ line: 7, cause: expect.stringContaining(cause) }),
  );
});

test("a pool takes 256 rules", () => {
  const rules = Array(LIMITS.rulesPerPool - 1).fill("{ def: 2, from: Mon }");
  expect(poolWith(`default: { def: 1 }, up: [${rules}]`).rules).toHaveLength(256);
});

test("pools in different zones each get an inherited rule in their own", () => {
  const defaults =
    "defaults: { not_use: true, scale: { default: { def: 1 }, up: { def: 2, from: 8am, to: 9am } } }\n";
  const pools = "- { hostname: a }\n- { hostname: b, time_zone: Asia/Tokyo }\n- { hostname: c }";
  const starts = [...accepted(defaults + HEAD + pools).fleet.pools.values()].map(
    ({ rules }) => (rules[1].window.next(NOW).start - NOW) / 3_600_000,
  );
  expect(starts).toEqual([8, 23, 8]);
});

test("a long file, which is read in pieces, keeps its values, anchors and lines", () => {
  const file = realistic(100).replace("labels:", "labels: &first");
  const lines = file.split("\n").length;
  const { fleet, document } = accepted(`${file}  - { hostname: last, labels: *first }\n`);
  expect(fleet.pools.get("last").written.labels).toEqual({ use: "web", team: "team-0" });
  expect(JSON.parse(document).servers[1]).toEqual(JSON.parse(accepted(realistic(2)).document).servers[1]);
  expect(errorsOf(`${file}    lock: maybe\n`)).toMatchObject([{ line: lines, path: "servers[99].lock" }]);
});

test("a mistake at the top of a long file is first reported as in a short one", async () => {
  const [short, long] = [realistic(2), realistic(40)];
  const splinters = fc.constantFrom(..."\n\t []{}:,-#|>?%", "*a ", "");
  const property = fc.property(fc.nat(600), fc.nat(3), splinters, (at, cut, splinter) => {
    const firstError = (file) =>
      readSource("f", Buffer.from(file.slice(0, at) + splinter + file.slice(at + cut)))[0];
    expect(firstError(long)).toEqual(firstError(short));
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test("one line of JSON reads as it does through the YAML parser", async () => {
  const keys = fc.oneof(fc.constantFrom("<<", " a", "a", "__proto__", "1"), fc.string({ unit: "binary" }));
  const values = fc.dictionary(keys, fc.jsonValue({ stringUnit: "binary", maxDepth: 3 }));
  const outcome = (text) => {
    const source = readSource("f", Buffer.from(text));
    return JSON.stringify(source.value ?? source);
  };
  const property = fc.property(values, (value) => {
    expect(outcome(JSON.stringify(value))).toBe(outcome(` ${JSON.stringify(value)}`));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect(outcome('{"a":1.50,"b":1e3}')).toBe('{"a":"1.50","b":"1e3"}');
  expect(outcome('{"a":1,"a":2}')).toContain("written twice");
});
