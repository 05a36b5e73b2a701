import { quote } from "../text/words.ts";
import { LIMITS } from "./limits.ts";
import { LEVELS_OR_VALUES, type Node, OverLimit } from "./tree.ts";

/** A value with the size and height that it has once aliases are written out. */
interface Expanded {
  value: unknown;
  size: number;
  height: number;
}

type OnError = (offset: number, cause: string, example?: string) => void;
type Entries = Map<string, { value: unknown; offset: number }>;

const NO_VALUE =
  "is a key with no value; inside { }, quote a value that has a comma, and put a space after each colon";

const NOTHING: Expanded = { value: undefined, size: 1, height: 0 };

const extraSizeOf = (text = "") => text.length >> 4;

/** Resolves aliases and merge keys in one visit to each node, remembering where each key was written. */
export class Expansion {
  /** For a list, the offset of each item; for a map, each key followed by its offset. */
  readonly #offsets = new WeakMap<object, (string | number)[]>();
  readonly #anchors = new Map<string, Expanded>();
  readonly #onError: OnError;
  #merged = 0;

  constructor(onError: OnError) {
    this.#onError = onError;
  }

  offsetOf(parent: object, key: string | number): number | undefined {
    const offsets = this.#offsets.get(parent) ?? [];
    if (Array.isArray(parent)) return typeof key === "number" ? (offsets[key] as number) : undefined;
    const index = typeof key === "string" ? offsets.indexOf(key) : -1;
    return index < 0 ? undefined : (offsets[index + 1] as number);
  }

  /** Lets go of the anchors afterwards, so that what only they hold can be freed. */
  expand(tree: Node): unknown {
    const { value } = this.#expand(tree);
    this.#anchors.clear();
    return value;
  }

  #expand(node: Node): Expanded {
    if ("alias" in node) {
      const anchored = this.#anchors.get(node.alias);
      if (anchored) return anchored;
      const cause = `no anchor ${quote(`&${node.alias}`)} is set above; quote text that starts with *`;
      this.#onError(node.offset, cause);
      return NOTHING;
    }
    let expanded: Expanded;
    if ("text" in node) expanded = { value: node.text, size: 1 + extraSizeOf(node.text), height: 0 };
    else expanded = "items" in node ? this.#list(node.items) : this.#map(node.keys, node.values);
    if (expanded.height > LIMITS.nesting || expanded.size > LIMITS.values)
      throw new OverLimit(node.offset, LEVELS_OR_VALUES);
    if (node.anchor) this.#anchors.set(node.anchor, expanded);
    return expanded;
  }

  #list(nodes: Node[]): Expanded {
    const children = nodes.map((node) => this.#expand(node));
    const isPresent = (_: unknown, index: number) => children[index]?.value !== undefined;
    const list = children.filter(isPresent).map(({ value }) => value);
    if (list.length > 0)
      this.#offsets.set(
        list,
        nodes.filter(isPresent).map(({ offset }) => offset),
      );
    return measure(list, children, 0);
  }

  #map(keys: Node[], values: (Node | undefined)[]): Expanded {
    const entries: Entries = new Map();
    const written = new Set<string>();
    const children: Expanded[] = [];
    let sizeOfKeys = 0;
    for (const [index, keyNode] of keys.entries()) {
      const { offset } = keyNode;
      const valueNode = values[index];
      const name = "keys" in keyNode ? undefined : this.#expand(keyNode).value;
      const child = valueNode ? this.#expand(valueNode) : NOTHING;
      children.push(child);
      if (typeof name !== "string") {
        this.#onError(offset, "a key must be text; is this a template that was never filled in?");
        continue;
      }
      if (name.length > LIMITS.keyLength)
        throw new OverLimit(offset, `${LIMITS.keyLength} characters to a key`);
      sizeOfKeys += extraSizeOf(name);
      const key = name.trim();
      // Taken for an absent key, this would turn `{ from: Sat,Sun }` into Saturday alone.
      if (!valueNode) this.#onError(offset, `${quote(key)} ${NO_VALUE}`, '{ def: 4, from: "Sat,Sun" }');
      if (key === "<<") {
        for (const merged of [child.value].flat()) this.#merge(offset, merged, entries);
        continue;
      }
      if (written.has(key)) this.#onError(offset, `the key ${quote(key)} is written twice`);
      written.add(key);
      entries.set(key, { value: child.value, offset });
    }
    const present: [string, unknown][] = [];
    const offsets: (string | number)[] = [];
    for (const [key, { value, offset }] of entries) {
      if (value !== undefined) present.push([key, value]);
      offsets.push(key, offset);
    }
    const map = Object.fromEntries(present);
    // The copy drops the room that an array keeps for growing.
    if (offsets.length > 0) this.#offsets.set(map, offsets.slice());
    return measure(map, children, sizeOfKeys);
  }

  #merge(offset: number, merged: unknown, entries: Entries): void {
    if (merged === undefined) return;
    if (typeof merged !== "object" || merged === null || Array.isArray(merged)) {
      this.#onError(offset, "<< merges maps only");
      return;
    }
    const inherited = Object.entries(merged);
    // Unlike an alias, a merge makes a copy, so it cannot wait for the whole to be measured.
    this.#merged += 1 + inherited.length;
    if (this.#merged > LIMITS.values) throw new OverLimit(offset, LEVELS_OR_VALUES);
    if (inherited.length > LIMITS.mapKeys) throw new OverLimit(offset, `${LIMITS.mapKeys} keys to a merge`);
    for (const [key, value] of inherited) {
      if (!entries.has(key)) entries.set(key, { value, offset: this.offsetOf(merged, key) ?? offset });
    }
  }
}

function measure(value: unknown, children: Expanded[], sizeOfKeys: number): Expanded {
  return {
    value,
    size: children.reduce((sum, { size }) => sum + size, 1 + sizeOfKeys),
    height: 1 + children.reduce((tallest, { height }) => Math.max(tallest, height), 0),
  };
}
