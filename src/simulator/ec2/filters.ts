import type { Labels } from "../model.ts";
import { invalidValue } from "./errors.ts";
import type { Query } from "./query.ts";

type Fields<Resource> = Record<string, (resource: Resource) => string | undefined>;
type ValueTest = (value: string | undefined) => boolean;

function wildcardPattern(text: string): RegExp {
  const source = text.replace(/\\?./gs, (token) => {
    if (token === "*") return ".*";
    if (token === "?") return ".";
    return token.slice(-1).replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  return new RegExp(`^${source}$`, "s");
}

function matchesAny(values: string[]): ValueTest {
  const exact = new Set(values);
  const patterns = values.filter((value) => /[*?\\]/.test(value)).map(wildcardPattern);
  return (value) =>
    value !== undefined && (exact.has(value) || patterns.some((pattern) => pattern.test(value)));
}

/** A resource passes when each filter matches one of its values. */
export function parseFilters<Resource>(
  query: Query,
  tagsOf: (resource: Resource) => Labels,
  fields: Fields<Resource>,
): (resource: Resource) => boolean {
  const tests = query.groups("Filter").map((filter): ((resource: Resource) => boolean) => {
    const name = filter.requiredText("Name");
    const matches = matchesAny(filter.texts("Value"));
    if (name === "tag-key") return (resource) => Object.keys(tagsOf(resource)).some(matches);
    if (name.startsWith("tag:")) {
      const key = name.slice("tag:".length);
      return (resource) => Object.hasOwn(tagsOf(resource), key) && matches(tagsOf(resource)[key]);
    }
    const read = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (!read) throw invalidValue(`The filter '${name}' is invalid`);
    return (resource) => matches(read(resource));
  });
  return (resource) => tests.every((test) => test(resource));
}
