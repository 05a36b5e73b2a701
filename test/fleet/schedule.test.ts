import { describe, expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { auto, CLOUDS, poolOn } from "../support/fleet-files.ts";
import { Rig, WEB } from "../support/rig.ts";

describe.each(CLOUDS)("on %s", (cloud) => {
  const withUp = (up, options?) => Rig.running(poolOn(cloud, 1, { scale: { up } }), options);

  test("servers appear within a second of a window's opening, and go at its end", async () => {
    const rig = await withUp(auto(4, { from: "Mon-Fri 08:10", to: "08:30" }));
    expect((await rig.status()).next_change).toEqual({ at: "2027-01-04T08:10:00.000Z", desired: 4 });
    const counts = [];
    for (const time of ["08:09:59", "08:10:01", "08:29:59", "08:30:01"]) {
      await rig.until(time);
      counts.push(rig.servers().length);
    }
    expect(counts).toEqual([1, 4, 4, 1]);
  });

  test("a lead has the servers ready when the window opens", async () => {
    const rig = await withUp(auto(3, { from: "08:10", to: "09:00", lead: "2m" }), { bootMs: 100 * SECOND });
    await rig.until("08:07:59");
    expect(rig.servers()).toHaveLength(1);
    await rig.until("08:10");
    expect((await rig.status()).ready).toBe(3);
  });

  test("lead: auto follows the measured boot time", async () => {
    const rig = await withUp(auto(3, { from: "08:10", to: "09:00", lead: "auto" }), { bootMs: 40 * SECOND });
    await rig.until("08:09");
    expect(rig.servers()).toHaveLength(1);
    await rig.until("08:10");
    expect(rig.states()).toEqual(["running", "running", "running"]);
  });

  test("servers that are wanted back within five minutes stay", async () => {
    const rig = await withUp([
      auto(4, { from: "08:00", to: "08:10" }),
      auto(3, { from: "08:14", to: "09:00" }),
    ]);
    await rig.until("08:11");
    expect(await rig.status()).toMatchObject({ desired: 1, ready: 3, state: "steady" });
    expect((await rig.status()).reasons.at(-1)).toMatch("wanted again within five minutes");
    await rig.until("08:20");
    expect(rig.network.changes().map(({ kind }) => kind)).toEqual(["remove"]);
  });

  test("servers held for a booking go once it is cancelled", async () => {
    const rig = await withUp(auto(4, { from: "08:00", to: "08:10" }));
    const { body } = await rig.request({ def: "4", from: "08:14" });
    await rig.until("08:11");
    expect(rig.servers()).toHaveLength(4);
    await rig.http("DELETE", `${WEB}/requests/${body.id}`);
    await rig.wait(SECOND);
    expect(rig.servers()).toHaveLength(1);
  });

  test("a pool above a lowered max shrinks, even under a request", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    await rig.request({ def: "8" });
    await rig.wait(10 * SECOND);
    await rig.apply(poolOn(cloud, 2, { max: 3 }));
    await rig.wait(SECOND);
    expect(rig.servers()).toHaveLength(3);
  });

  test("a disabled default leaves the pool as it is", async () => {
    const rig = await Rig.running(poolOn(cloud, 2));
    await rig.apply(poolOn(cloud, auto(0, { disabled: true })));
    rig.cloud.destroy(rig.ids()[0]);
    await rig.wait(3 * MINUTE);
    expect(await rig.status()).toMatchObject({ state: "left-alone", desired: null, ready: 1 });
    expect(rig.network.changes()).toEqual([]);
  });

  test("a paused pool ignores a window, and catches up when the pause ends", async () => {
    const rig = await withUp(auto(3, { from: "08:05", to: "09:00" }));
    const { body } = await rig.http("POST", `${WEB}/pause`, { to: "08:10", reason: "migration" });
    expect(body).toMatchObject({ state: "paused", pause: { actor: "admin", reason: "migration" } });
    await rig.until("08:09:59");
    expect(rig.servers()).toHaveLength(1);
    await rig.until("08:10:01");
    expect(rig.servers()).toHaveLength(3);
    expect((await rig.status()).pause).toBeNull();
  });

  test("a pause without an end outlasts a restart and an apply", async () => {
    const rig = await Rig.running(poolOn(cloud, 3));
    await rig.http("POST", `${WEB}/pause`);
    rig.host.crash();
    expect((await rig.apply(poolOn(cloud, 1))).body.warnings).toEqual(["web is paused, and stays so"]);
    await rig.wait(10 * MINUTE);
    expect(rig.servers()).toHaveLength(3);
    await rig.http("DELETE", `${WEB}/pause`);
    await rig.wait(SECOND);
    expect(rig.servers()).toHaveLength(1);
  });

  test.each([
    ["a pause", (rig) => rig.http("POST", `${WEB}/pause`)],
    ["a new request", (rig) => rig.request({ def: "3" })],
    ["a lock", (rig) => rig.apply(poolOn(cloud, 3, { lock: true }))],
  ])("%s during the listing before a removal stops it", async (_, command) => {
    const rig = await Rig.running(poolOn(cloud, 3));
    rig.network.fail("list", { backMs: 5 * SECOND });
    await rig.request({ def: "0" });
    await rig.wait(2 * SECOND);
    await command(rig);
    await rig.wait(2 * MINUTE);
    expect(rig.servers()).toHaveLength(3);
    expect(rig.network.changes()).toEqual([]);
  });

  test("a create with no known outcome is not sent again during a pause", async () => {
    const rig = await Rig.running(poolOn(cloud, 0));
    rig.network.fail("create", { lose: "request" });
    await rig.request({ def: "1" });
    await rig.wait(500);
    await rig.http("POST", `${WEB}/pause`);
    await rig.wait(6 * MINUTE);
    expect(rig.network.sent("create")).toHaveLength(1);
    expect(await rig.status()).toMatchObject({ servers: [], unconfirmed: 0 });
  });
});
