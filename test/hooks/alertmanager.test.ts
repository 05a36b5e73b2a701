import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../../src/time/units.ts";
import { chatRig, LAUNCH, web } from "../chat/chat-rig.ts";
import { FLEET, START } from "../support/rig.ts";
import { notificationOf } from "../support/senders.ts";

const URL = `${FLEET}/alerts?pool=web&rule=launch`;
const firing = { startsAt: START };

async function alerted(pools?) {
  const parts = await chatRig(pools);
  const send = (...alerts) => parts.rig.http("POST", URL, notificationOf(...alerts));
  const resolved = (alert = firing) => ({ ...alert, endsAt: parts.rig.clock.now() });
  const desired = async (pool?) => (await parts.rig.status(pool)).desired;
  return { ...parts, send, resolved, desired };
}

test("alerts share one request, which lasts until the last of them is resolved", async () => {
  const { rig, send, resolved } = await alerted();
  const other = { ...firing, fingerprint: "b" };
  await Promise.all([send(firing), send(firing)]);
  await send(firing, other);
  await rig.wait(4 * HOUR + 5 * MINUTE);
  expect(await rig.status()).toMatchObject({
    ready: 8,
    requests: [{ reason: "alert QueueIsLong", actor: "admin" }],
  });
  await send(resolved(), other);
  await rig.wait(2 * HOUR);
  expect(rig.servers()).toHaveLength(8);
  await send(resolved(other));
  await rig.wait(MINUTE);
  expect(rig.servers()).toHaveLength(2);
  expect([(await rig.events("request")).length, (await rig.events("cancelled")).length]).toEqual([1, 1]);
});

test("late news undoes nothing: a firing after its end, or an end after the next firing", async () => {
  const { rig, send, resolved, desired } = await alerted();
  const end = resolved();
  await send(end);
  await send(firing);
  expect(await desired()).toBe(2);
  await rig.wait(MINUTE);
  await send({ startsAt: rig.clock.now() });
  await send(end);
  expect(await desired()).toBe(8);
});

test("an alert that fires on after it was resolved by mistake is retried until it is believed", async () => {
  const { rig, send, resolved, desired } = await alerted();
  await send(resolved());
  expect((await send(firing)).status).toBe(503);
  await rig.wait(5 * MINUTE);
  expect([(await send(firing)).status, await desired()]).toEqual([200, 8]);
});

test("the sender hears of a request that overrides its alert, and a channel of an alert that is refused", async () => {
  const { rig, heard } = await chatRig([web(), web({ hostname: "db" })], {
    file: { notify: { ops: { kind: "slack" }, db: { kind: "discord", pools: "db" } } },
  });
  const send = (query, alertname = "QueueIsLong") =>
    rig.http("POST", `${FLEET}/alerts?${query}`, notificationOf({ ...firing, labels: { alertname } }));
  await rig.request({ def: "3" });
  expect((await send("pool=shop/Web&rule=launch")).body.outcomes.join()).toMatch(
    "overrides it while it lasts",
  );
  for (const name of ["QueueIsLong", "QueueIsLong", "Another"]) {
    await send("pool=web&rule=lanch", name);
    await rig.wait(5 * MINUTE);
  }
  expect(heard("/channel")).toEqual([
    expect.stringMatching('could not act on alert "QueueIsLong".*did you mean "launch"'),
  ]);
});

test.each([
  [undefined, 5 * HOUR],
  ["30m", 30 * MINUTE],
])("an alert that is never resolved ends after the rule's expire of %s", async (expire, lastsMs) => {
  const { rig, send, desired } = await alerted(web({ scale: { up: { ...LAUNCH, expire } } }));
  await send(firing);
  await rig.wait(lastsMs - 1);
  expect(await desired()).toBe(8);
  await rig.wait(1);
  expect(await desired()).toBe(2);
  await send(firing);
  expect(await desired()).toBe(8);
});

test("a person's cancel outlasts repeats, a person's request outlasts the alert, and an extension holds", async () => {
  const { rig, send, say, resolved, desired } = await alerted();
  await send(firing);
  await say("cancel web");
  for (let repeats = 0; repeats < 3; repeats++) {
    await rig.wait(4 * HOUR);
    await send(firing);
  }
  expect(await desired()).toBe(2);

  const again = { startsAt: rig.clock.now() };
  await send(again);
  expect((await say("extend web 3h")).words).toMatch("it ends sooner if its alerts do");
  await send(again);
  await rig.wait(7 * HOUR);
  expect(await desired()).toBe(8);
  await say("web launch");
  await send(resolved(again));
  expect(await desired()).toBe(8);
});

test("labels choose the pool and the rule within the token's scope, and a bad alert spoils no other", async () => {
  const { rig, desired } = await alerted(["web", "jobs", "payroll"].map((hostname) => web({ hostname })));
  const send = await rig.holderOf({ name: "alerts", role: "operator", scope: ["shop/web", "shop/jobs"] });
  const labelled = (tidescale_pool, tidescale_rule?) => ({
    ...firing,
    labels: { tidescale_pool, tidescale_rule },
  });
  const mixed = await send(
    "POST",
    URL,
    notificationOf(labelled("jobs"), labelled("payroll"), labelled("web", "lanch")),
  );
  expect([mixed.status, await desired("jobs"), await desired("payroll"), await desired()]).toEqual([
    200, 8, 2, 2,
  ]);
  expect(await rig.events("ignored")).toMatchObject([
    { actor: "alerts", message: expect.stringMatching(/no pool "payroll".*did you mean "launch"/) },
  ]);
  expect(await send("POST", `${FLEET}/alerts`, notificationOf(firing))).toMatchObject({
    status: 422,
    body: { detail: expect.stringContaining("names no pool") },
  });
  expect((await send("POST", URL, { alerts: [{ status: "firing" }] })).body.detail).toMatch(
    "alerts.0.labels",
  );
});

test("a group of 1,000 alerts is one request, written once", async () => {
  const { rig, send } = await alerted();
  const { writes } = rig.host;
  const { status } = await send(
    ...Array.from({ length: 1000 }, (_, index) => ({ ...firing, fingerprint: `f${index}` })),
  );
  expect([status, (await rig.status()).requests.length]).toEqual([200, 1]);
  expect(rig.host.writes - writes).toBeLessThan(10);
});
