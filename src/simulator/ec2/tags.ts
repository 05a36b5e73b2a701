import type { Machine } from "../machine.ts";
import type { Labels } from "../model.ts";
import type { Ec2Call } from "./call.ts";
import { Ec2Refusal, invalidValue, missingParameter } from "./errors.ts";
import { instancesWithIds } from "./instances.ts";
import type { Query } from "./query.ts";

const MAX_TAGS = 50;

function withinTagLimit(tags: Labels): Labels {
  if (Object.keys(tags).length <= MAX_TAGS) return tags;
  throw new Ec2Refusal("TagLimitExceeded", `A resource can have at most ${MAX_TAGS} tags.`);
}

export function parseTags(parent: Query): Labels {
  const tags = new Map<string, string>();
  for (const tag of parent.groups("Tag")) {
    const key = tag.text("Key") ?? "";
    const value = tag.text("Value") ?? "";
    if (key === "" || key.length > 128) throw invalidValue("A tag key must have 1 to 128 characters");
    if (value.length > 256) throw invalidValue("A tag value must have at most 256 characters");
    if (/^aws:/i.test(key)) throw invalidValue("Tag keys starting with 'aws:' are reserved");
    if (tags.has(key)) throw invalidValue(`Duplicate tag key '${key}' specified`);
    tags.set(key, value);
  }
  return withinTagLimit(Object.fromEntries(tags));
}

function taggedInstances(call: Ec2Call): Machine[] {
  const ids = call.query.allowOnly(["ResourceId", "Tag"]).texts("ResourceId");
  if (ids.length === 0) throw missingParameter("ResourceId");
  return instancesWithIds(call, ids);
}

export function createTags(call: Ec2Call) {
  const machines = taggedInstances(call);
  if (call.query.groups("Tag").length === 0) throw missingParameter("Tag");
  const tags = parseTags(call.query);
  for (const machine of machines) withinTagLimit({ ...machine.labels, ...tags });
  for (const machine of machines) machine.labels = { ...machine.labels, ...tags };
  return { return: true };
}

/** A tag given with a value goes only if the value matches. With no tag given, all go. */
export function deleteTags(call: Ec2Call) {
  const named = call.query.groups("Tag");
  const isDeleted = ([key, value]: [string, string]) =>
    !call.query.has("Tag") ||
    named.some((tag) => tag.text("Key") === key && (tag.text("Value") ?? value) === value);
  for (const machine of taggedInstances(call)) {
    machine.labels = Object.fromEntries(Object.entries(machine.labels).filter((tag) => !isDeleted(tag)));
  }
  return { return: true };
}
