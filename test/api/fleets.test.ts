import { expect, test } from "vitest";
import { LIMITS } from "../../src/config/limits.ts";
import { SECOND } from "../../src/time/units.ts";
import { fleetOf, PROVIDERS, poolOn } from "../support/fleet-files.ts";
import { FLEET, Rig } from "../support/rig.ts";
import { dump } from "../support/sqlite.ts";

const web = (count, keys?) => poolOn("hetzner", count, keys);

const YAML = `main_name: shop
providers:
  hetzner: { kind: hetzner, endpoint: "${PROVIDERS.hetzner.endpoint}" }
servers:
  - hostname: web
    plan: cx23
    storage_os: debian-12
    scale:
      default: { def: 3, mode: AUTO }
      up: { def: +2, mode: auto, from: 08:00, to: 18:00 }
`;

test("a YAML file as people save it means the same after a restart", async () => {
  const rig = new Rig();
  const { body } = await rig.http("PUT", FLEET, `\uFEFF${YAML.replaceAll("\n", "\r\n")}`);
  expect(body).toMatchObject({ revision: 1, pools: [{ change: "added", desired: 5, create: 5 }] });
  rig.host.crash();
  await rig.wait(SECOND);
  expect(rig.servers()).toHaveLength(5);
});

test("a bad file changes nothing, and each cause has its line", async () => {
  const rig = await Rig.running(web(1));
  const before = dump(rig.host.database);
  const { status, body } = await rig.http(
    "PUT",
    FLEET,
    YAML.replace("storage_os", "storage_oss").replace("18:00", "25:00"),
  );
  expect(status).toBe(422);
  expect(body.errors).toMatchObject([
    { line: 7, cause: expect.stringMatching("storage_os") },
    { line: 10, path: expect.stringMatching("up.to") },
  ]);
  expect(dump(rig.host.database)).toBe(before);
});

test.each([
  ["an empty body", ""],
  ["broken YAML", "servers: [}"],
  ["a list", "[1]"],
  ["another fleet's file", fleetOf(web(1), { main_name: "blog" })],
])("%s makes no fleet", async (_, file) => {
  const rig = new Rig();
  expect((await rig.http("PUT", FLEET, file)).status).toBe(422);
  expect((await rig.http("GET", FLEET)).status).toBe(404);
  expect(await rig.controller.fleets.names()).toEqual([]);
});

test("a dry run says what would change, and changes nothing", async () => {
  const rig = await Rig.running(web(3));
  const before = dump(rig.host.database);
  const next = [web(1), poolOn("ec2", 2, { hostname: "jobs" })];
  const { body } = await rig.apply(next, { query: "?dry_run=true" });
  expect(body).toMatchObject({ dry_run: true, changed: true, revision: 1 });
  expect(body.pools).toMatchObject([
    {
      pool: "web",
      change: "changed",
      servers: 3,
      desired: 1,
      remove: [expect.any(String), expect.any(String)],
    },
    { pool: "jobs", change: "added", create: 2 },
  ]);
  expect(dump(rig.host.database)).toBe(before);

  await rig.apply(next);
  await rig.wait(SECOND);
  expect(body.pools[0].remove).not.toContain(rig.servers()[0].name);
});

test("a dry run of a new fleet does not make it", async () => {
  const rig = new Rig();
  expect((await rig.apply(web(1), { query: "?dry_run=true" })).body).toMatchObject({ revision: 0 });
  expect((await rig.http("GET", "/v1/fleets")).body).toEqual({ fleets: [], unreachable: [] });
});

test.each(["?dryrun=true", "?dry_run", "?dry_run=maybe", "?dropped=all", "?dry_run=false&dry_run=true"])(
  "%s is refused, and not taken for a plain apply",
  async (query) => {
    const rig = new Rig();
    expect((await rig.apply(web(1), { query })).status).toBe(400);
    expect((await rig.http("GET", FLEET)).status).toBe(404);
  },
);

test.each([
  ['"1"', 200],
  ['W/"1"', 200],
  ['"5", "1"', 200],
  ["*", 200],
  ['"0"', 412],
  ['"2"', 412],
  ["latest", 412],
])("at revision 1, If-Match: %s gets %i", async (tag, status) => {
  const rig = await Rig.running(web(1));
  expect((await rig.apply(web(2), { headers: { "If-Match": tag } })).status).toBe(status);
  expect((await rig.http("GET", FLEET)).headers.get("ETag")).toBe(status === 200 ? '"2"' : '"1"');
});

test("of two first applies at once, one wins", async () => {
  const rig = new Rig();
  const answers = await Promise.all(
    [1, 2].map((count) => rig.apply(web(count), { headers: { "If-Match": '"0"' } })),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([200, 412]);
});

test("the same file again makes no new revision", async () => {
  const rig = await Rig.running(web(1));
  expect((await rig.apply(web(1))).body).toMatchObject({
    revision: 1,
    changed: false,
    pools: [{ change: "unchanged" }],
  });
});

test("apply says which rules will wait", async () => {
  const { body } = await new Rig().apply(web(1, { scale: { up: { def: 3, from: "09:00", to: "10:00" } } }));
  expect(body.warnings).toEqual([expect.stringMatching("web: up is manual, and waits for")]);
});

test("a fleet that fails is named, and hides no other from the list or the watchdog", async () => {
  const rig = await Rig.running(web(1));
  await rig.http("PUT", "/v1/fleets/blog", fleetOf([], { main_name: "blog" }));
  rig.hostOf("blog").run = () => Promise.reject(new Error("overloaded"));
  expect((await rig.http("GET", "/v1/fleets")).body).toMatchObject({
    fleets: [{ fleet: "shop" }],
    unreachable: ["blog"],
  });
  expect((await rig.http("POST", "/v1/reconcile")).body.fleets).toEqual([
    { fleet: "blog", stale: true, error: "overloaded" },
    { fleet: "shop", stale: false },
  ]);
});

test("events page in both directions, and filter by pool", async () => {
  const rig = await Rig.running([web(2), web(1, { hostname: "jobs" })]);
  const all = await rig.events();
  const page = async (query) => (await rig.http("GET", `${FLEET}/events?${query}`)).body.events;
  expect(all[0]).toMatchObject({ kind: "applied", actor: "admin", pool: null });
  expect(await page("limit=2")).toEqual(all.slice(-2));
  expect(await page("after=1&limit=2")).toEqual(all.slice(1, 3));
  expect(await page("before=4&limit=2")).toEqual(all.slice(1, 3));
  expect((await page("pool=jobs")).map(({ kind }) => kind)).toEqual(["count", "created", "ready"]);
});

test("bodies over their limits are refused", async () => {
  const rig = await Rig.running(web(1));
  expect((await rig.http("PUT", FLEET, `${YAML}#${"x".repeat(LIMITS.fileBytes)}`)).status).toBe(413);
  expect((await rig.request({ def: "2", reason: "x".repeat(20_000) })).status).toBe(413);
  expect((await rig.request({ def: "2" }, { "Idempotency-Key": "k".repeat(256) })).status).toBe(422);
  expect((await rig.status()).desired).toBe(1);
});
