import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { migrate } from "../../src/fleet/store/migrations.ts";
import { Store } from "../../src/fleet/store/store.ts";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig } from "../support/rig.ts";
import { dump, sqlOn } from "../support/sqlite.ts";

describe("a database of version 1", () => {
  async function opened() {
    const rig = new Rig();
    rig.host.database.exec(readFileSync(new URL("fixtures/version-1.sql", import.meta.url), "utf8"));
    await rig.until("08:01:03");
    return rig;
  }
  const inStates = (...states) => states.map((state) => ({ state }));

  test("opens whole", async () => {
    const rig = await opened();
    expect((await rig.http("GET", FLEET)).body).toMatchObject({
      revision: 2,
      owner: "jg8iwpfgph2ihjxv",
      pools: [
        {
          pool: "web",
          desired: 5,
          unconfirmed: 1,
          servers: inStates("unhealthy", "ready", "ready", "ready", "booting"),
          requests: [{ rule: 'up "launch"' }, { def: "+1", until: "2027-01-04T08:31:02.000Z" }],
          problems: [expect.stringMatching("may hold data"), expect.stringMatching("no known outcome")],
        },
        {
          pool: "jobs",
          desired: 1,
          servers: [{ protected: true }, { protected: true }],
          requests: [{ reason: "quiet day" }],
          proposals: [],
          pause: { until: "2027-01-04T10:01:00.000Z", reason: "migration" },
        },
        { pool: "old", desired: 0, provider: "hetzner", problems: [expect.stringMatching("cannot remove")] },
      ],
    });
    expect(await rig.events("applied")).toHaveLength(2);
  });

  test("still honours its approval and its idempotency keys", async () => {
    const rig = await opened();
    expect((await rig.status()).reasons.join()).toMatch("up #1 (08:00 to 09:00) raises it to 3");
    expect((await rig.request({ def: "2" }, { "Idempotency-Key": "deploy-16" })).body.id).toBe("r-57xrukv5");
  });

  test("finishes its open create under the same name, with the ids that it had looked up", async () => {
    const rig = await opened();
    rig.host.deliverAlarm();
    await rig.wait(5 * SECOND);
    expect(rig.servers()).toContainEqual(
      expect.objectContaining({
        name: "web-3npcxq0zcvt",
        launch: expect.objectContaining({ firewalls: [5001] }),
      }),
    );
    expect(rig.network.sent("resolve")).toEqual([]);
  });

  test("is refused, and left as it is, once a newer release has migrated it", async () => {
    const rig = await opened();
    rig.host.database.exec("INSERT INTO migrations VALUES (99)");
    const before = dump(rig.host.database);
    expect((await rig.apply(poolOn("hetzner", 1))).status).toBe(500);
    expect(rig.logs.at(-1).message).toMatch("the stored data has version 99");
    expect(dump(rig.host.database)).toBe(before);
  });
});

test("a migration runs once, and one that fails leaves nothing behind", () => {
  const sql = sqlOn();
  const first = ["CREATE TABLE notes (text)", "INSERT INTO notes VALUES ('one')"];
  const addTwo = "INSERT INTO notes VALUES ('two')";
  expect(() => migrate(sql, [first, [addTwo, "not a statement"]])).toThrow();
  migrate(sql, [first, [addTwo]]);
  expect(sql.run("SELECT text FROM notes")).toEqual([{ text: "one" }, { text: "two" }]);
});

test("a command whose last write fails has no effect, in memory either", async () => {
  const rig = await Rig.running(poolOn("hetzner", 1));
  const firstWrite = rig.host.writes;
  rig.host.onWrite = () => {
    if (rig.host.writes > firstWrite + 2) throw new Error("the disk is full");
  };
  expect((await rig.request({ def: "5" })).status).toBe(500);
  expect(await rig.status()).toMatchObject({ desired: 1, requests: [] });
});

test("events and revisions are kept up to a limit", () => {
  const sql = sqlOn();
  const store = new Store(sql);
  for (let number = 1; number <= 10_050; number++) {
    store.history.addEvent({ at: number, pool: null, kind: "note", actor: null, message: "" });
    store.history.addRevision({ number, applied_at: number, actor: "admin", document: "{}" });
  }
  expect(sql.run("SELECT min(id) AS first FROM events")).toEqual([{ first: 51 }]);
  expect(sql.run("SELECT min(number) AS first FROM revisions")).toEqual([{ first: 10_031 }]);
});

describe.each(CLOUDS)("on %s", (cloud) => {
  /** Grows, shrinks and drops a pool, with a fault at one write. Each command is repeated until it is accepted. */
  async function liveThrough(fault, faultyWrite) {
    const rig = new Rig();
    const peak = rig.watchPeak();
    let writes = 0;
    rig.host.onWrite = () => ++writes === faultyWrite && fault(rig);
    const counts = [];
    for (const command of [
      () => rig.apply(poolOn(cloud, 2)),
      () => rig.request({ def: "-1" }, { "Idempotency-Key": "once" }),
      () => rig.apply([], { query: "?dropped=remove" }),
    ]) {
      if ((await command()).status === 500) await command();
      await rig.watchdog();
      await rig.wait(1.5 * MINUTE);
      counts.push(rig.servers().length);
    }
    return { writes, outcome: { counts, peak: peak(), pools: (await rig.http("GET", FLEET)).body.pools } };
  }

  test.each([
    ["a crash", (rig) => rig.host.crash()],
    [
      "a failure",
      () => {
        throw new Error("the disk is full");
      },
    ],
  ])("%s at any one write ends with exactly the wanted servers", async (_, fault) => {
    const { writes } = await liveThrough(fault, 0);
    for (let write = 1; write <= writes; write++) {
      const { outcome } = await liveThrough(fault, write);
      expect({ write, ...outcome }).toEqual({ write, counts: [2, 1, 0], peak: 2, pools: [] });
    }
  });
});
