import { expect, test } from "vitest";
import { decide } from "../../src/policy/decision.ts";
import { effectOf } from "../../src/policy/effect.ts";
import { nextChange } from "../../src/policy/timeline.ts";
import { poolWith } from "../config/files.ts";
import { asking, at, desiredAt, TWO, WORK } from "./examples.ts";

const pool = poolWith(`${TWO}, min: { def: 1 }, max: { def: 10 },
      up: [{ def: 6, mode: auto, ${WORK} }, { name: launch, def: 8, mode: ondemand, expire: 2h },
        { name: sale, def: 9, mode: ondemand, from: Sat }, { name: old, def: 9, disabled: true }],
      down: { def: 1 }`);

function effect(time, ...asks) {
  const facts = asking(pool, time, ...asks);
  return effectOf(pool, facts, facts.requests.at(-1), at(time));
}

test.each([
  [[{ def: 3 }], 3],
  [[{ def: "9" }, { def: "4" }], 4],
  [[{ def: "+2" }, { def: "4" }, { def: "+1" }], 7],
  [[{ def: "150%" }, { def: "+1" }], 10],
  [[{ rule: "LAUNCH" }], 8],
  [[{ rule: "down" }], 1],
  [[{ def: "3" }, { rule: "launch" }], 3],
])("%j make %d of a window's 6", (asks, desired) =>
  expect(effect("04 09:00", ...asks).desired).toBe(desired),
);

test.each([
  [{ def: "5" }, "04 09:00", "04 10:00"],
  [{ def: "5", expire: "90m" }, "04 09:00", "04 10:30"],
  [{ def: "5", to: "08:00" }, "04 09:00", "05 08:00"],
  [{ def: "5", expire: "2027-01-06" }, "04 09:00", "07 00:00"],
  [{ def: "5", from: "Fri 22:00", to: "06:00" }, "08 22:00", "09 06:00"],
  [{ def: "5", from: "2027-01-04 08:30" }, "04 09:00", "04 09:30"],
  [{ rule: "launch" }, "04 09:00", "04 11:00"],
  [{ rule: "sale", from: "Sat 10am" }, "09 10:00", "09 11:00"],
])("%j lasts from %s to %s", (ask, from, until) => {
  expect(asking(pool, "04 09:00", ask).requests).toMatchObject([{ from: at(from), until: at(until) }]);
});

test.each([
  [{ def: "11" }, "11 is above max 10"],
  [{ def: "0" }, "0 is below min 1"],
  [{}, "either def or rule"],
  [{ rule: "sale" }, "it next opens at Sat 2027-01-09 00:00 UTC"],
  [{ rule: "lanch" }, 'did you mean "launch"?'],
  [{ rule: "up" }, "holds several rules"],
  [{ rule: "old" }, "is disabled"],
  [{ rule: "max" }, "only where its mode is ondemand"],
  [{ def: "5", expire: "1h", to: "18:00" }, "not both"],
  [{ def: "5", from: "2027-01-01" }, "has passed"],
  [{ def: "5", to: "2029-01-01" }, "366 days at most"],
  [{ def: "5", from: "2029-01-01" }, "366 days ahead"],
])("%j is refused: %s", (ask, cause) => expect(() => asking(pool, "04 09:00", ask)).toThrow(cause));

test("without max, a request above the rules says to set one", () => {
  expect(() => asking(poolWith(TWO), "04 09:00", { def: "3" })).toThrow("set max");
});

test("a relative request is clamped, and the answer says so", () => {
  expect(effect("04 09:00", { def: "+9" })).toMatchObject({
    desired: 10,
    clamped: true,
    notes: ["it would make 15, but max limits it to 10"],
  });
});

test("a fixed count names the windows that it overrides, also those that open later", () => {
  const overrides = ["04 06:00", "04 07:30", "04 09:00"].map((time) => effect(time, { def: "3" }).overrides);
  const window = "up #1 (Mon-Fri 08:00 to 18:00)";
  expect(overrides).toEqual([[], [window], [window]]);
});

test("an ondemand default starts from fallback until it is requested", () => {
  const idle = poolWith("default: { def: 4, mode: ondemand }, fallback: { def: 0 }");
  const facts = asking(idle, "04 09:00", { rule: "default" });
  expect(desiredAt(idle, facts, "04 08:59", "04 09:00", "04 10:00")).toEqual([0, 4, 0]);
});

test("a rule's expiry ends a request that was extended past it", () => {
  const ending = poolWith(`${TWO}, up: { def: 6, mode: auto, from: Sat, expire: 2027-01-04 12:00 }`);
  const facts = asking(ending, "04 09:00", { rule: "up" });
  facts.requests[0].until = at("05 09:00");
  expect(nextChange(ending, facts, at("04 09:00"))).toEqual({ at: at("04 12:00"), desired: 2 });
});

test("requests are among the reasons", () => {
  const facts = asking(
    pool,
    "04 09:00",
    { rule: "launch" },
    { def: "4", reason: "load\ntest" },
    { def: "+1" },
  );
  expect(decide(pool, facts, at("04 09:00")).reasons).toMatchInlineSnapshot(`
    [
      "default gives 2",
      "up #1 (Mon-Fri 08:00 to 18:00) raises it to 6 until Mon 2027-01-04 18:00",
      "up "launch" (request r1) raises it to 8 until Mon 2027-01-04 11:00",
      "request r2 ("load test") sets it to 4 until Mon 2027-01-04 10:00, overriding up #1 (Mon-Fri 08:00 to 18:00) and up "launch" (request r1)",
      "request r3 asks for +1, making 5, until Mon 2027-01-04 10:00",
    ]
  `);
});
