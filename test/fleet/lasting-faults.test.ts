import { expect, test } from "vitest";
import { Ec2Refusal } from "../../src/simulator/ec2/errors.ts";
import { HOUR, MINUTE, SECOND } from "../../src/time/units.ts";
import { fleetOf, PROVIDERS, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig } from "../support/rig.ts";

test("a server that cannot be asked about costs few calls, and shows as a problem", async () => {
  const rig = await Rig.running(poolOn("hetzner", 4));
  rig.network.fail("inspect", { refuse: "server-error" }, Infinity);
  rig.cloud.destroy(rig.ids()[0]);
  await rig.request({ def: "1", expire: "1d" });
  await rig.wait(HOUR);
  expect(rig.network.calls.length).toBeLessThan(100);
  expect((await rig.status()).problems).toEqual([expect.stringContaining("cannot ask about")]);
});

test("a batch that EC2 refuses for its size is halved", async () => {
  const rig = await Rig.running(poolOn("ec2", 0, { max: 200 }));
  const refuse = () => new Ec2Refusal("RequestResourceCountExceeded", "Too many.", 400).toResponse();
  rig.network.fateOf = ({ kind, input }) => (kind === "create" && input.count > 60 ? { refuse } : {});
  await rig.request({ def: "200" });
  await rig.wait(MINUTE);
  expect(rig.ids()).toHaveLength(200);
});

test("a throttled listing never waits long enough for the object to lose its pages", async () => {
  const rig = await Rig.running(poolOn("hetzner", 60, { max: 60 }));
  rig.network.fateOf = ({ kind }) =>
    kind === "list" && rig.network.sent("list").length > 1 ? { refuse: "throttled" } : {};
  await rig.wait(3 * MINUTE);
  const times = rig.network.sent("list").map(({ at }) => at);
  const waits = times.slice(1).map((at, index) => at - times[index]);
  expect(waits.length).toBeGreaterThan(8);
  expect(Math.max(...waits)).toBeLessThan(10 * SECOND);
});

test("an account's problem is one event, however many pools it has", async () => {
  const rig = await Rig.running(["web", "b", "c"].map((hostname) => poolOn("hetzner", 1, { hostname })));
  rig.network.fail("list", { refuse: "denied" }, 1);
  await rig.wait(2 * MINUTE);
  expect(await rig.events("problem")).toMatchObject([
    { pool: null, message: expect.stringContaining("cannot list") },
  ]);
  expect(await rig.events("resolved")).toHaveLength(1);
});

test("idle accounts keep only one connection from a busy one", async () => {
  const regions = ["eu-west-1", "eu-west-2", "eu-west-3"];
  const providers = {
    ...PROVIDERS,
    ...Object.fromEntries(regions.map((region) => [region, { ...PROVIDERS.ec2, region }])),
  };
  const pools = [
    poolOn("hetzner", 0),
    ...regions.map((region) => poolOn("ec2", 0, { hostname: region, provider: region })),
  ];
  const rig = new Rig();
  await rig.http("PUT", FLEET, fleetOf(pools, { providers }));
  await rig.wait(10 * SECOND);
  rig.network.fail("create", { backMs: Infinity }, Infinity);
  await rig.request({ def: "10" });
  await rig.wait(SECOND);
  expect(rig.network.sent("create")).toHaveLength(5);
});
