import { isAlias, isMap, isScalar, isSeq, type Pair } from "yaml";
import { quote } from "../text/words.ts";
import { LIMITS } from "./limits.ts";

function offsetOf(node: unknown): number {
  return (node as { range?: number[] } | null)?.range?.[0] ?? 0;
}

/** A value with the size and height that it has once aliases are written out. */
interface Expanded {
  value: unknown;
  size: number;
  height: number;
}

const NO_VALUE =
  "is a key with no value; inside { }, quote a value that has a comma, and put a space after each colon";

const NOTHING: Expanded = { value: undefined, size: 1, height: 0 };

/** Resolves aliases and merge keys in one visit to each node, remembering where each key was written. */
export class Expansion {
  readonly errors: { offset: number; cause: string; example?: string }[] = [];
  readonly offsets = new Map<object, Map<string | number, number>>();
  readonly #anchors = new Map<string, Expanded>();
  #overLimit = false;

  expand(node: unknown, depth: number): Expanded {
    if (isAlias(node)) {
      return (
        this.#anchors.get(node.source) ??
        this.#fail(node, `no anchor ${quote(`&${node.source}`)} is set above; quote text that starts with *`)
      );
    }
    if (this.#overLimit || !(isScalar(node) || isSeq(node) || isMap(node))) return NOTHING;
    let expanded: Expanded = { value: undefined, size: 1, height: depth };
    if (isScalar(node)) {
      expanded = { value: node.value ?? undefined, size: 1 + (String(node.value).length >> 6), height: 0 };
    } else if (depth <= LIMITS.nesting) {
      expanded = isSeq(node) ? this.#list(node.items, depth + 1) : this.#map(node.items, depth + 1);
    }
    if (!this.#overLimit && (expanded.height > LIMITS.nesting || expanded.size > LIMITS.values)) {
      this.#fail(
        node,
        `over the limit of ${LIMITS.nesting} levels or ${LIMITS.values} values, aliases included`,
      );
      this.#overLimit = true;
    }
    if (node.anchor) this.#anchors.set(node.anchor, expanded);
    return expanded;
  }

  #list(nodes: unknown[], depth: number): Expanded {
    const items = nodes
      .map((node) => ({ ...this.expand(node, depth), offset: offsetOf(node) }))
      .filter(({ value }) => value !== undefined);
    const list = items.map(({ value }) => value);
    this.offsets.set(list, new Map(items.map(({ offset }, index) => [index, offset])));
    return measure(list, items);
  }

  #map(pairs: Pair[], depth: number): Expanded {
    const entries = new Map<string, unknown>();
    const offsets = new Map<string, number>();
    const written = new Set<string>();
    const children: Expanded[] = [];
    for (const pair of pairs) {
      const name = isMap(pair.key) ? undefined : this.expand(pair.key, depth).value;
      const child = this.expand(pair.value, depth);
      children.push(child);
      if (typeof name !== "string") {
        this.#fail(
          pair.key ?? pair.value,
          "a key must be text; is this a template that was never filled in?",
        );
        continue;
      }
      const key = name.trim();
      // Taken for an absent key, this would turn `{ from: Sat,Sun }` into Saturday alone.
      if (pair.value === null)
        this.#fail(pair.key, `${quote(key)} ${NO_VALUE}`, '{ def: 4, from: "Sat,Sun" }');
      if (key === "<<") {
        for (const merged of [child.value].flat()) this.#merge(pair, merged, entries, offsets);
        continue;
      }
      if (written.has(key)) this.#fail(pair.key, `the key ${quote(key)} is written twice`);
      written.add(key);
      entries.set(key, child.value);
      offsets.set(key, offsetOf(pair.key));
    }
    const map = Object.fromEntries([...entries].filter(([, value]) => value !== undefined));
    this.offsets.set(map, offsets);
    return measure(map, children);
  }

  #merge(pair: Pair, merged: unknown, entries: Map<string, unknown>, offsets: Map<string, number>): void {
    if (merged === undefined) return;
    if (typeof merged !== "object" || merged === null || Array.isArray(merged)) {
      this.#fail(pair.key, "<< merges maps only");
      return;
    }
    for (const [key, value] of Object.entries(merged)) {
      if (entries.has(key)) continue;
      entries.set(key, value);
      offsets.set(key, this.offsets.get(merged)?.get(key) ?? offsetOf(pair.key));
    }
  }

  #fail(node: unknown, cause: string, example?: string): Expanded {
    if (!this.#overLimit) this.errors.push({ offset: offsetOf(node), cause, example });
    return NOTHING;
  }
}

function measure(value: unknown, children: Expanded[]): Expanded {
  return {
    value,
    size: children.reduce((sum, { size }) => sum + size, 1),
    height: 1 + children.reduce((tallest, { height }) => Math.max(tallest, height), 0),
  };
}
