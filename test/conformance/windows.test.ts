import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { countAt } from "../../src/policy/count.ts";
import { NO_FACTS } from "../../src/policy/facts.ts";
import { poolWith } from "../config/files.ts";

const shared = process.env.TIDESCALE_SHARED ?? "../shared";
const cases = JSON.parse(readFileSync(join(shared, "cases/windows.json"), "utf8"));

test.each(cases)("$name", ({ time_zone, rule, open_at }) => {
  const up = JSON.stringify({ def: 1, mode: "auto", ...rule });
  const pool = poolWith(`default: { def: 0, mode: auto }, up: ${up}`, `time_zone: ${time_zone}`);
  const isOpen = (at) => countAt(pool, NO_FACTS, Date.parse(at)).desired === 1;
  expect(Object.fromEntries(Object.keys(open_at).map((at) => [at, isOpen(at)]))).toEqual(open_at);
});
