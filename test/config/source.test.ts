import { describe, expect, test } from "vitest";
import { parseFleet, readFleet } from "../../src/config/read-fleet.ts";
import { sourceOf } from "../../src/config/source.ts";
import { accepted, EXAMPLE, errorsOf, HEAD, poolWith, web, withPool, withScale } from "./files.ts";

const { document, fleet } = accepted(EXAMPLE);

describe("files as people save them", () => {
  test.each([
    ["CRLF", EXAMPLE.replaceAll("\n", "\r\n")],
    ["a byte-order mark", `\ufeff${EXAMPLE}`],
    ["document markers", `---\n${EXAMPLE}---\n`],
    ["unquoted times", EXAMPLE.replace('"19:00"', "19:00")],
    ["unquoted times in YAML 1.1", `%YAML 1.1\n---\n${EXAMPLE.replace('"19:00"', "19:00")}`],
    ["null for absent keys", `${EXAMPLE}    zone: null\n    lock: ~\n    title:\n`],
    ["JSON with tabs", JSON.stringify(JSON.parse(document), null, "\t")],
  ])("%s", (_, file) => expect(JSON.parse(accepted(file).document)).toEqual(JSON.parse(document)));

  test("any letter case, stray spaces and empty strings", () => {
    const pool = poolWith(
      'default: { def: " 2 ", mode: "AUTO ", disabled: False, from: "", to: }',
      "lock: True",
    );
    expect(pool).toMatchObject({ lock: true, rules: [{ def: { amount: 2 }, mode: "auto", when: "" }] });
  });

  test("a bare +2 keeps its sign", () => {
    expect(fleet.pools.get("web").rules[1].def).toEqual({ kind: "delta", amount: 4, text: "+4" });
    expect(poolWith("default: { def: 1 }, up: { def: +2 }").rules[1].def.kind).toBe("delta");
  });

  test("a pool's own keys win over merged ones, wherever they stand", () => {
    const anchors = "x-a: &a { zone: a, title: a, plan: a }\nx-b: &b { zone: b, lock: true }\n";
    const pool = web(anchors + withPool("<<: [*a, *b]", "title: null"));
    expect(pool).toMatchObject({ title: "web", lock: true, spec: { zone: "a", plan: "cx23" } });
  });

  test("a thousand pools share one anchor", () => {
    const pools = Array.from({ length: 1_000 }, (_, index) => `  - { <<: *base, hostname: p${index} }\n`);
    const file = `x-base: &base { plan: cx23, scale: { default: { def: 2 } } }\n${HEAD}${pools.join("")}`;
    expect(accepted(file).fleet.pools.size).toBe(1_000);
  });

  test("an error in an anchor has the anchor's line", () => {
    expect(errorsOf(`x-a: &a\n  lock: maybe\n${withPool("<<: *a")}`)).toMatchObject([{ line: 2 }]);
  });
});

describe("text that is refused with its cause", () => {
  test.each([
    ["block", withPool("scale:", "  up:", "    from: */15 8 * * 1,5 # often"), 9, "*/15 8 * * 1,5"],
    ["block", withPool("scale:", "  up:", "    from: * 8 * * *"), 9, "* 8 * * *"],
    ["flow", withScale("up: { from: */15 8 * * 1-5, to: 9am }"), 7, "*/15 8 * * 1-5"],
    ["flow", withScale("up: {from: * 8 * * *}"), 7, "* 8 * * *"],
  ])("an unquoted cron in %s style", (_, file, line, cron) => {
    const cause = expect.stringContaining("needs quotes");
    expect(errorsOf(file)[0]).toMatchObject({ line, cause, example: `from: "${cron}"` });
  });

  test.each([
    [withScale("up: { def: 4, from: Sat,Sun }"), 7, "quote a value that has a comma"],
    [withScale("up: { def: 4, from: 0 8 * * 1,3, to: 9am }"), 7, "quote a value that has a comma"],
    [withScale("default: { def:2 }"), 7, "a space after each colon"],
    [withPool("labels: use: web, tier=front"), 7, "needs quotes"],
    [withPool("title: {{ name }}"), 7, "template"],
    [withPool("plan: cx33"), 7, '"plan" is written twice'],
    [`${HEAD}\t- hostname: web`, 5, "Tabs are not allowed"],
    ["main_name: a\n---\nmain_name: b", 2, "a second YAML document"],
    ["# nothing\n", 1, "empty"],
    ["- a", 1, "must be a map of keys"],
  ])("case %#", (file, line, cause) => {
    expect(errorsOf(file)).toMatchObject([{ line, cause: expect.stringContaining(cause) }]);
  });

  test("UTF-16", () => {
    const { errors } = parseFleet("fleet.yaml", Buffer.from(`\ufeff${EXAMPLE}`, "utf16le"), {});
    expect(errors[0].cause).toContain("save it as UTF-8");
  });
});

test("the stored document gives the same fleet", () => {
  const stored = readFleet(sourceOf("revision", JSON.parse(document)), {});
  const plain = ({ pools, ...rest }) => JSON.stringify([rest, [...pools]]);
  expect(stored.document).toBe(document);
  expect(plain(stored.fleet)).toBe(plain(fleet));
});

test.each([
  ["carriage return", EXAMPLE.replaceAll("\n", "\r")],
  ["carriage return", `# the shop\r${EXAMPLE}`],
  ["code fence", `\`\`\`yaml\n${EXAMPLE}\`\`\`\n`],
  ["no comments", `// the shop\n${JSON.stringify(JSON.parse(document), null, 2)}`],
  ["non-breaking space", EXAMPLE.replace("main_name: ", "main_name:\u00a0")],
])("what pasting leaves behind is named: %s", (cause, file) => {
  expect(errorsOf(file)[0]).toMatchObject({ line: 1, cause: expect.stringContaining(cause) });
});
