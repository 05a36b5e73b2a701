import { expect, test } from "vitest";
import { MINUTE, SECOND } from "../../src/time/units.ts";
import { CLOUDS, PROVIDERS, poolOn } from "../support/fleet-files.ts";
import { ADMIN_TOKEN, Rig, SECRETS } from "../support/rig.ts";
import { dump } from "../support/sqlite.ts";

test.each([
  ["hetzner", "HCLOUD_TOKEN", "ec2"],
  ["ec2", "AWS_SECRET_ACCESS_KEY", "hetzner"],
])("without its secret, %s gets no call and names %s, while %s scales", async (cloud, secret, other) => {
  const rig = new Rig();
  delete rig.secrets[secret];
  const { body } = await rig.apply([poolOn(cloud, 1), poolOn(other, 1, { hostname: "jobs" })]);
  expect(body.warnings).toEqual([expect.stringContaining(secret)]);
  await rig.wait(MINUTE);
  expect(await rig.status()).toMatchObject({ state: "stuck", problems: [expect.stringContaining(secret)] });
  expect(rig.cloud.calls.filter((call) => call.cloud === cloud)).toEqual([]);
  expect(rig.states("jobs")).toEqual(["running"]);

  rig.secrets[secret] = SECRETS[secret];
  rig.host.crash();
  await rig.watchdog();
  await rig.wait(15 * SECOND);
  expect(await rig.status()).toMatchObject({ state: "steady", ready: 1, problems: [] });
});

test.each(CLOUDS)("a wrong credential for %s shows as a problem", async (cloud) => {
  const rig = await Rig.running(poolOn(cloud, 1), { hetznerToken: "another", awsAccessKeyId: "ANOTHER" });
  expect(await rig.status()).toMatchObject({
    state: "stuck",
    problems: [expect.stringMatching("cannot list")],
  });
});

/** An error that quotes the request's credentials back, as some proxies do. */
const ECHOES = {
  hetzner: ({ headers }) =>
    Response.json(
      { error: { code: "forbidden", message: `refused ${headers.get("authorization")}` } },
      { status: 403 },
    ),
  ec2: ({ headers }) => {
    const message = `refused ${headers.get("x-amz-security-token")} ${headers.get("authorization")}`;
    const error = `<Error><Code>AuthFailure</Code><Message>${message}</Message></Error>`;
    return new Response(`<Response><Errors>${error}</Errors></Response>`, { status: 401 });
  },
};

test.each(CLOUDS)(
  "leaked secret: none from %s is in logs, events, storage, answers or servers",
  async (cloud) => {
    const lookedUp = cloud === "ec2" ? { security_groups: ["web"] } : { firewalls: ["web"] };
    const rig = new Rig();
    const seen = [];
    for (const kind of ["list", "resolve", "create", "remove"])
      rig.network.fail(kind, { refuse: ECHOES[cloud] }, 2);
    for (const count of [2, 1]) {
      seen.push(await rig.apply(poolOn(cloud, count, lookedUp)));
      for (let second = 0; second < 20; second++) {
        await rig.wait(SECOND);
        seen.push(await rig.status(), dump(rig.host.database));
      }
      expect(rig.servers()).toHaveLength(count);
    }
    const text = JSON.stringify([seen, rig.logs, await rig.events(), rig.cloud.servers()]);
    expect(text).toMatch(/cannot remove [^"]*\[secret\]/);
    for (const secret of [...Object.values(SECRETS), ADMIN_TOKEN, "root-password"])
      expect(text).not.toContain(secret);
  },
);

test("a fleet file cannot send the controller's own token anywhere", async () => {
  const providers = { hetzner: { ...PROVIDERS.hetzner, token_secret: "TIDESCALE_ADMIN_TOKEN" } };
  expect((await new Rig().apply(poolOn("hetzner", 1), { providers })).status).toBe(422);
});

test("a revision that names another secret key is signed with it at once", async () => {
  const rig = await Rig.running(poolOn("ec2", 1));
  const providers = { ec2: { ...PROVIDERS.ec2, secret_key_secret: "OTHER_KEY" } };
  await rig.apply(poolOn("ec2", 2), { providers });
  await rig.wait(MINUTE);
  expect([rig.network.changes(), (await rig.status()).problems]).toEqual([
    [],
    [expect.stringContaining("OTHER_KEY")],
  ]);
});
