import { LIMITS } from "./limits.ts";
import { hasFewMarks, LEVELS_OR_VALUES, type Node, OverLimit } from "./tree.ts";

/**
 * Reads the one line of JSON that the command line sends, many times faster than YAML is read.
 * Any other text gives undefined: `JSON.parse` would hide its lines, repeated keys and spelling of numbers.
 */
export function jsonTree(text: string): Node | undefined {
  if (!text.startsWith('{"') || !hasFewMarks(text)) return undefined;
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  const tree = nodeOf(value, 0);
  return JSON.stringify(value) === text.trimEnd() ? tree : undefined;
}

function nodeOf(value: unknown, depth: number): Node {
  if (value === null) return { offset: 0, text: undefined };
  if (typeof value !== "object") return { offset: 0, text: String(value) };
  if (depth > LIMITS.nesting) throw new OverLimit(0, LEVELS_OR_VALUES);
  const nodesOf = (values: unknown[]) => values.map((inner) => nodeOf(inner, depth + 1));
  if (Array.isArray(value)) return { offset: 0, items: nodesOf(value) };
  return { offset: 0, keys: nodesOf(Object.keys(value)), values: nodesOf(Object.values(value)) };
}
