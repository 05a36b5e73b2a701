import { describe, expect, it } from "vitest";
import { errorAnswer, operationOf } from "../../src/simulator/faults.ts";
import { ec2Client, refusalOf, START, simulate } from "./harness.ts";

describe("the console", () => {
  it.each(["hetzner", "ec2"])("changes a server on %s", (name) => {
    const { cloud } = simulate();
    const { id, state } = cloud.add({ cloud: name, labels: { a: "1" }, createdAt: 5 });
    expect(state).toBe("running");
    cloud.stop(id);
    cloud.protect(id);
    cloud.relabel(id, { b: "2" });
    expect(cloud.servers(name)).toMatchObject([{ state: "stopped", protected: true, createdAt: 5 }]);
    expect(cloud.servers()[0].labels).toEqual({ b: "2" });
    cloud.start(id);
    expect(cloud.servers()[0].state).toBe("running");
    cloud.destroy(id);
    expect(cloud.servers()).toEqual([]);
    expect(() => cloud.stop(id)).toThrow(id);
  });
});

describe("observing", () => {
  it("reports each create and delete made through an API, once", async () => {
    const { cloud, create, ec2, hetzner, launch } = simulate();
    const changes = [];
    cloud.onChange = ({ kind, server }) => changes.push(`${kind} ${server.cloud}`);
    cloud.destroy(cloud.add({ cloud: "hetzner" }).id);
    await hetzner("DELETE", `/servers/${(await create()).server.id}`);
    await launch({ ClientToken: "same" });
    const InstanceIds = [(await launch({ ClientToken: "same" })).Instances[0].InstanceId];
    await ec2.terminateInstances({ InstanceIds });
    await ec2.terminateInstances({ InstanceIds });
    expect(changes).toEqual(["created hetzner", "deleted hetzner", "created ec2", "deleted ec2"]);
  });

  it("logs calls by operation", async () => {
    const { cloud, hetzner, launch, wait } = simulate();
    await hetzner("DELETE", "/servers/7");
    wait(10);
    await launch();
    expect(cloud.calls).toEqual([
      { at: START, cloud: "hetzner", operation: "DELETE /servers/{id}", status: 404 },
      { at: START + 10, cloud: "ec2", operation: "RunInstances", status: 200 },
    ]);
  });

  it("keeps only the latest calls", async () => {
    const { cloud, hetzner, wait } = simulate();
    for (let call = 0; call < 11_000; call++) {
      wait(1);
      await hetzner("GET", "/servers/7");
    }
    expect(cloud.calls).toHaveLength(10_000);
    expect(cloud.calls.at(-1).at).toBe(START + 11_000);
  });
});

describe("faults", () => {
  it.each([
    ["throttled", "rate_limit_exceeded", "RequestLimitExceeded"],
    ["unavailable", "unavailable", "Unavailable"],
    ["server-error", "server_error", "InternalError"],
    ["sold-out", "resource_unavailable", "InsufficientInstanceCapacity"],
    ["quota", "resource_limit_exceeded", "InstanceLimitExceeded"],
    ["denied", "forbidden", "UnauthorizedOperation"],
  ])("%s has each cloud's own code", async (kind, hetznerCode, ec2Code) => {
    expect((await errorAnswer("hetzner", kind).json()).error.code).toBe(hetznerCode);
    const ec2 = ec2Client(async () => errorAnswer("ec2", kind));
    expect(await refusalOf(ec2.describeInstances({}))).toBe(ec2Code);
  });

  it("names an operation and leaves the request usable", async () => {
    const { cloud } = simulate();
    const seen = [];
    const ec2 = ec2Client(async (request) => {
      seen.push(await operationOf(request));
      return cloud.fetch(request);
    });
    expect((await ec2.describeSubnets({})).Subnets).toHaveLength(2);
    seen.push(await operationOf(new Request("http://127.0.0.1/v1/actions/12?x=1")));
    expect(seen).toEqual(["DescribeSubnets", "GET /actions/{id}"]);
  });
});
