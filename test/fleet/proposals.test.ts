import { describe, expect, test } from "vitest";
import { DAY, MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, poolOn } from "../support/fleet-files.ts";
import { Rig, WEB } from "../support/rig.ts";

const window = { from: "08:05", to: "08:20" };
const answer = (rig, { id }, verb) => rig.http("POST", `${WEB}/proposals/${id}/${verb}`);

async function proposed(pool) {
  const rig = await Rig.running(pool);
  await rig.until("08:06");
  return { rig, proposal: (await rig.status()).proposals[0] };
}

describe.each([
  ["up", 5],
  ["down", 1],
])("a manual %s", (slot, def) => {
  const poolFor = (cloud) => poolOn(cloud, 3, { scale: { [slot]: { def, ...window } } });

  test.each(CLOUDS)("waits for approval on %s, which lasts to the end of the occurrence", async (cloud) => {
    const { rig, proposal } = await proposed(poolFor(cloud));
    expect(proposal).toMatchObject({ rule: slot, desired: def, until: "2027-01-04T08:20:00.000Z" });
    expect(rig.servers()).toHaveLength(3);
    await answer(rig, proposal, "approve");
    rig.host.crash();
    await rig.until("08:06:01");
    expect(rig.servers()).toHaveLength(def);
    await rig.until("08:20:01");
    expect(rig.servers()).toHaveLength(3);
  });

  test("stays out once rejected, and asks again at the next occurrence under a new id", async () => {
    const { rig, proposal } = await proposed(poolFor("hetzner"));
    expect((await answer(rig, proposal, "reject")).body).toMatchObject({ desired: 3, proposals: [] });
    expect((await answer(rig, proposal, "approve")).status).toBe(404);
    rig.host.loseAlarm();
    await rig.wait(DAY);
    expect((await answer(rig, proposal, "approve")).status).toBe(404);
    expect((await rig.status()).proposals).toHaveLength(1);
    expect(rig.network.changes()).toEqual([]);
  });
});

test("a proposal is announced once, across a restart", async () => {
  const { rig, proposal } = await proposed(poolOn("hetzner", 3, { scale: { up: { def: 5, ...window } } }));
  rig.host.crash();
  await rig.until("08:30");
  expect(await rig.events("proposal")).toMatchObject([{ message: expect.stringContaining(proposal.id) }]);
  expect(await rig.events("resolved")).toEqual([]);
});

test("an id cannot approve a rule that has been edited since", async () => {
  const upTo = (def) => poolOn("hetzner", 3, { scale: { up: { def, ...window } } });
  const { rig, proposal } = await proposed(upTo(5));
  await rig.apply(upTo(9));
  expect((await answer(rig, proposal, "approve")).status).toBe(404);
  expect((await rig.status()).desired).toBe(3);
});

describe("a manual default", () => {
  const pool = poolOn("hetzner", [{ def: 2 }, { def: 4, ...window }]);

  test("holds its agreed count, and proposes each change", async () => {
    const { rig, proposal } = await proposed(pool);
    expect([rig.servers().length, proposal.desired]).toEqual([2, 4]);
    await answer(rig, proposal, "approve");
    await rig.until("08:25");
    const [back] = (await rig.status()).proposals;
    expect([rig.servers().length, back.desired]).toEqual([4, 2]);
    await answer(rig, back, "approve");
    await rig.wait(SECOND);
    expect(rig.servers()).toHaveLength(2);
  });

  test("takes an apply as agreement", async () => {
    const { rig } = await proposed(pool);
    await rig.apply(pool);
    expect(await rig.status()).toMatchObject({ desired: 4, proposals: [] });
  });

  test("remembers across a restart the rejection of a change that has no end", async () => {
    const { rig, proposal } = await proposed(
      poolOn("hetzner", [{ def: 2 }, { def: 4, from: "2027-01-04 08:05" }]),
    );
    expect(proposal.until).toBeNull();
    await answer(rig, proposal, "reject");
    rig.host.crash();
    await rig.wait(5 * MINUTE);
    expect(await rig.status()).toMatchObject({ desired: 2, proposals: [] });
  });
});
