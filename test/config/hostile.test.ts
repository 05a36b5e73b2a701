import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/config/limits.ts";
import { readFleet } from "../../src/config/read-fleet.ts";
import { sourceOf } from "../../src/config/source.ts";
import { decide } from "../../src/policy/decision.ts";
import { NO_FACTS } from "../../src/policy/facts.ts";
import { meaningsOf } from "../../src/policy/meaning.ts";
import { nextChange } from "../../src/policy/timeline.ts";
import { parseEdge, recurrenceOf } from "../../src/time/edge.ts";
import { accepted, EXAMPLE, errorsOf, NOW, read, withPool } from "./files.ts";
import { scaled, soup } from "./generators.ts";

test("any cron that is accepted finds the same matches backwards as forwards", async () => {
  const time = fc.constantFrom("*", "0", "5", "*/7", "1-3", "5/15", "0,23");
  const date = fc.constantFrom(..."* * ? 1 29 31 L LW 15W 1W 31W L-2 1,L */10 0 32 1#2".split(" "));
  const month = fc.constantFrom("*", "*", "2", "feb", "4,6", "*/5", "13");
  const weekday = fc.constantFrom(..."* * ? 0 7 1-5 */2 5L 1#5 7#1 1#1,3 1-5#2 L 8 sat-sun 1#0".split(" "));
  const walls = fc.integer({ min: NOW, max: NOW + 1e11 });
  const property = fc.property(fc.tuple(time, time, date, month, weekday), walls, (fields, wall) => {
    const edge = parseEdge(fields.join(" "));
    fc.pre(!edge.cause);
    const recurrence = recurrenceOf(edge, "start");
    const [after, latest] = [(at) => recurrence.after(at), (at) => recurrence.latest(at)];
    expect(latest(wall)).toBeLessThanOrEqual(wall);
    expect(after(wall)).toBeGreaterThan(wall);
    expect([after(latest(wall)), latest(after(wall))]).toEqual([after(wall), after(wall)]);
  });
  await fc.assert(property, scaled(300));
});

function expectAnswer(file) {
  const result = read(file);
  if (!result.ok) {
    expect(result.errors.length).toBeGreaterThan(0);
    for (const { line, cause } of result.errors) {
      expect(line).toBeGreaterThan(0);
      expect(cause).not.toMatch(/\[object |^Invalid |undefined/);
    }
    return;
  }
  const stored = readFleet(sourceOf("revision", JSON.parse(result.document)), {}).fleet;
  const describe = (pool) => [
    decide(pool, NO_FACTS, NOW).reasons,
    nextChange(pool, NO_FACTS, NOW),
    meaningsOf(pool, NOW),
  ];
  expect([...stored.pools.values()].map(describe)).toEqual([...result.fleet.pools.values()].map(describe));
}

const containersIn = (value) =>
  typeof value === "object" && value ? [value, ...Object.values(value).flatMap(containersIn)] : [];

test("a file with any values replaced, added or removed gets an answer", async () => {
  const { document } = accepted(EXAMPLE);
  const known = containersIn(JSON.parse(document));
  const special = fc.constantFrom("__proto__", "constructor", "toString", "<<", "");
  const more = fc.constantFrom(
    "lock",
    "labels",
    "lead",
    "disabled",
    "runset",
    "servers_paths",
    "storage_os_find",
  );
  const keys = fc.oneof(special, more, fc.constantFrom(...known.flatMap(Object.keys)));
  const values = fc.oneof(
    fc.constantFrom(...known.flatMap(Object.values), null, true, 1e30, [], [[]], {}, { toString: "x" }),
    special,
    soup,
    fc.dictionary(keys, special, { maxKeys: 2 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.oneof(fc.nat(), keys), values), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.property(edits, (list) => {
    const file = JSON.parse(document);
    const containers = containersIn(file);
    for (const [where, which, value] of list) {
      const container = containers[where % containers.length];
      const present = Object.keys(container);
      const key = typeof which === "number" ? present[which % present.length] : which;
      Object.defineProperty(container, key, { value, enumerable: true, configurable: true });
    }
    expectAnswer(file);
  });
  await fc.assert(property, scaled(600));
});

test("a file with any text spliced in gets an answer", async () => {
  const splinters = fc.constantFrom(
    ..."\n\r\t\0 []{}:,-#\"'|>?%",
    "&a ",
    "*a ",
    "<<: ",
    "!!map ",
    "\n---\n",
    "",
  );
  const property = fc.property(fc.nat(EXAMPLE.length), fc.nat(20), splinters, (at, cut, splinter) =>
    expectAnswer(EXAMPLE.slice(0, at) + splinter + EXAMPLE.slice(at + cut)),
  );
  await fc.assert(property, scaled(300));
});

const doubling = (line) =>
  `a0: &a0 { k: v }\n${Array.from({ length: 30 }, (_, n) => line(n, n + 1)).join("\n")}`;

test.each([
  ["deep brackets", `a: ${"[".repeat(100)}${"]".repeat(100)}`, "32 levels"],
  ["brackets deeper than the stack", "[".repeat(20_000), "32 levels"],
  ["lists deeper than the stack", `${"- ".repeat(20_000)}a\nb: c`, "32 levels"],
  ["an alias bomb", doubling((n, m) => `a${m}: &a${m} [*a${n}, *a${n}]`), "aliases included"],
  ["a merge bomb", doubling((n, m) => `a${m}: &a${m} { <<: *a${n}, b${m}: *a${n} }`), "aliases included"],
  ["an alias inside its anchor", "main_name: &a [*a]", "no anchor"],
  ["a huge file", "#".repeat(LIMITS.fileBytes + 1), "over the limit"],
  ["too many pools", { main_name: "a", servers: Array(LIMITS.pools + 1).fill({}) }, "split it in two"],
  ["a map as a key", "{ toString: a }: b", "a key must be text"],
  ["a map as a flag", withPool("lock: { toString: a }"), "must be true or false"],
  ["a list as a flag", withPool("lock: [true]"), "must be true or false"],
  ["__proto__ as a label", withPool("labels: __proto__=x"), 'the key "__proto__"'],
  ["__proto__ as a key", withPool("__proto__: { lock: true }"), 'unknown key "__proto__"'],
  ["constructor as a provider", withPool("provider: constructor"), 'no provider "constructor"'],
])("%s is refused", (_, file, cause) => expect(errorsOf(file)[0].cause).toContain(cause));

test("rules that every pool inherits count against the fleet's limit", () => {
  const defaults = { not_use: true, scale: { default: Array(LIMITS.rulesPerPool).fill({ def: 1 }) } };
  const servers = Array.from({ length: LIMITS.pools }, (_, index) => ({ hostname: `p${index}` }));
  expect(errorsOf({ main_name: "shop", defaults, servers })).toMatchObject([{ path: "servers[156]" }]);
});

test("reading stops at the limit of errors", () => {
  const faults = `[${"[], ".repeat(LIMITS.errors - 5)}]`;
  const errors = errorsOf(withPool(`firewalls: ${faults}`, `security_groups: ${faults}`));
  expect(errors).toHaveLength(LIMITS.errors + 1);
  expect(errors.at(-1).cause).toContain("over the limit of 2000 errors");
});
