import * as fc from "fast-check";
import { afterAll, describe, expect, test, vi } from "vitest";
import { parseDef } from "../../src/config/def.ts";
import { countAt } from "../../src/policy/count.ts";
import { timeline } from "../../src/policy/timeline.ts";
import { read } from "../config/files.ts";
import { ALWAYS, leads, requestSets, ruleSets, windows } from "./arbitraries.ts";
import { changesOf, MINUTE, sceneAround } from "./oracle.ts";

const CLOCK_CHANGES = [
  ["Europe/Berlin", "2027-03-28T01:00Z"],
  ["Europe/Berlin", "2027-10-31T01:00Z"],
  ["America/New_York", "2027-03-14T07:00Z"],
  ["America/New_York", "2027-11-07T06:00Z"],
  ["America/Santiago", "2023-09-03T04:00Z"],
  ["America/Santiago", "2024-04-07T03:00Z"],
  ["Australia/Lord_Howe", "2024-04-06T15:00Z"],
  ["Australia/Lord_Howe", "2024-10-05T15:30Z"],
  ["Pacific/Apia", "2011-12-30T10:00Z"],
  ["Asia/Kathmandu", "1985-12-31T18:30Z"],
  ["Africa/Casablanca", "2024-03-10T02:00Z"],
  ["America/Havana", "2024-03-10T05:00Z"],
  ["America/Havana", "2024-11-03T05:00Z"],
  ["Antarctica/Troll", "2024-10-27T01:00Z"],
  ["UTC", "2028-02-29T00:00Z"],
];
const HOST_ZONES = ["UTC", "America/Los_Angeles", "Pacific/Chatham", "Europe/Berlin"];

const SEED = Number(process.env.SEED ?? 1);
const RUNS = Number(process.env.RUNS ?? 20);

function poolOf(scene, rules) {
  const scale = {};
  const calendars = {};
  for (const [index, { slot, def, name, lead, keys, calendar }] of rules.entries()) {
    calendars[`c${index}`] = calendar;
    const more = { lead: lead && `${lead}m`, except: calendar && `c${index}` };
    scale[slot] = [...(scale[slot] ?? []), { def, name, mode: name ? "ondemand" : "auto", ...keys, ...more }];
  }
  const servers = [{ hostname: "web", plan: "cx23", time_zone: scene.zone, scale }];
  const result = read({ main_name: "shop", providers: { cloud: { kind: "hetzner" } }, calendars, servers });
  if (result.ok) return result.fleet.pools.get("web");
  for (const { cause } of result.errors)
    expect(cause).toMatch(/are identical|are both|ends before it starts/);
  return fc.pre(false);
}

function compare(scene, rules, requests, hostZone) {
  vi.stubEnv("TZ", hostZone);
  const pool = poolOf(scene, rules);
  const facts = {
    verdicts: [],
    requests: requests.map(({ def, name, from, until }, index) => ({
      id: `r${index}`,
      def: name ? undefined : parseDef(String(def)),
      rule: name && pool.rules.find((rule) => rule.name === name),
      from: scene.at(from),
      until: scene.at(until),
    })),
  };
  const expected = changesOf(scene, rules, requests);
  const [from, to] = [scene.at(scene.first), scene.at(scene.end)];
  expect([...timeline(pool, facts, from, to)]).toEqual(expected);

  // A timeline only visits edges, so it cannot show a count that is wrong between them.
  const instants = expected.slice(1).map(({ at }) => at - 1);
  for (let at = from; at < to; at += 97 * MINUTE + 1_234) instants.push(at);
  expect(instants.map((at) => countAt(pool, facts, at).desired)).toEqual(
    instants.map((instant) => expected.findLast(({ at }) => at <= instant).desired),
  );
}

afterAll(() => vi.unstubAllEnvs());

test("the host's zone really changes between runs", () => {
  const offsets = HOST_ZONES.map((zone) => {
    vi.stubEnv("TZ", zone);
    return new Date("2027-01-01T00:00Z").getTimezoneOffset();
  });
  expect(offsets).toEqual([0, 480, -825, -60]);
});

describe.each(CLOCK_CHANGES)("%s around %s", (zone, instant) => {
  const scene = sceneAround(zone, instant);
  const hostZones = fc.constantFrom(...HOST_ZONES);
  const seed = SEED + Date.parse(instant) / MINUTE;

  test("a window agrees with the oracle", async () => {
    const slots = fc.constantFrom("up", "down");
    const property = fc.property(windows(scene), slots, leads, hostZones, (window, slot, lead, hostZone) => {
      const rules = [
        { slot: "default", def: 1, ...ALWAYS },
        { slot: "max", def: 2, ...ALWAYS },
        { slot, def: slot === "up" ? 2 : 0, lead, ...window },
      ];
      compare(scene, rules, [], hostZone);
    });
    await fc.assert(property, { seed, numRuns: RUNS });
  });

  test("a timeline agrees with the oracle", async () => {
    const property = fc.property(
      ruleSets(scene),
      requestSets(scene),
      hostZones,
      (rules, requests, hostZone) => compare(scene, rules, requests, hostZone),
    );
    await fc.assert(property, { seed, numRuns: Math.ceil(RUNS / 3) });
  });
});
