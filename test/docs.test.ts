import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { program } from "../src/cli/program.ts";
import { Ec2Config, HetznerConfig } from "../src/config/provider.ts";
import { parseFleet } from "../src/config/read-fleet.ts";
import { RunSet, ScaleData, ScaleResource, Server, Settings } from "../src/config/schemas.ts";
import { EVENT_KINDS } from "../src/fleet/event-kinds.ts";

const read = (path) => readFileSync(path, "utf8");
const pages = ["README.md", ...readdirSync("docs").map((name) => `docs/${name}`)];

test("every fleet file in the docs is valid", () => {
  const examples = pages.flatMap((page) =>
    [...read(page).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text]) => [page, text]),
  );
  expect(examples.length).toBeGreaterThan(1);
  for (const [page, text] of examples) {
    expect(parseFleet(page, Buffer.from(text), { now: Date.UTC(2027, 0) }).errors).toBeUndefined();
  }
});

test("the reference names every key", () => {
  const schemas = [Settings, RunSet, Server, ScaleResource, ScaleData, HetznerConfig, Ec2Config];
  const keys = schemas.flatMap((schema) => Object.keys(schema.shape));
  expect(keys.filter((key) => !read("docs/configuration.md").includes(`\`${key}\``))).toEqual([]);
});

test("the reference names every command", () => {
  const names = program.commands.map((command) => command.name());
  expect(names).toContain("scale");
  expect(names.filter((name) => !read("docs/cli.md").includes(`\`${name}`))).toEqual([]);
});

test("the reference names every kind of event", () => {
  expect(EVENT_KINDS.filter((kind) => !read("docs/monitoring.md").includes(`\`${kind}\``))).toEqual([]);
});
