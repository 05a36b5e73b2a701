import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  type ParseOptions,
  parseAllDocuments,
  type SchemaOptions,
} from "yaml";
import { messageOf, quote } from "../text/words.ts";
import type { Finding } from "./finding.ts";
import { LIMITS } from "./limits.ts";

/**
 * A YAML or JSON file as plain data. Every scalar is the string that was typed, so `+2` keeps its sign
 * and `08:00` stays a time; the schemas convert. Nulls are left out, as absent keys.
 */
export interface Source {
  file: string;
  value: unknown;
  /** The line on which `key` of a map or list in `value` was written. */
  lineOf(parent: object, key: string | number): number | undefined;
}

const YAML_OPTIONS: ParseOptions & SchemaOptions = {
  schema: "failsafe",
  customTags: ["null"],
  resolveKnownTags: false,
  prettyErrors: false,
  uniqueKeys: false,
};

const UNQUOTED_CRON = /\b(from|to):\s*(\*[^\s,}]*(?: +[^\s}]+){4})/;

export function readSource(file: string, bytes: Uint8Array): Source | Finding[] {
  const refuse = (line: number, cause: string) => [{ file, line, path: "", cause }];
  if (bytes.length > LIMITS.fileBytes)
    return refuse(1, `the file is over the limit of ${LIMITS.fileBytes} bytes`);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    return refuse(1, "the file is not UTF-8 text; save it as UTF-8");
  }

  const lines = new LineCounter();
  const lineAt = (offset: number) => lines.linePos(offset).line;
  let documents: Document.Parsed[];
  try {
    documents = parseAllDocuments(text, { ...YAML_OPTIONS, lineCounter: lines });
  } catch (error) {
    // The parser reports every fault as a value, except for running out of stack.
    return refuse(lines.lineStarts.length, explain(messageOf(error), "").cause);
  }

  const syntaxErrors = new Map<number, Finding>();
  for (const { pos, message } of documents.flatMap((document) => document.errors)) {
    const line = lineAt(pos[0]);
    if (syntaxErrors.has(line)) continue;
    const written = text.slice(lines.lineStarts[line - 1], lines.lineStarts[line]).slice(0, 1_000);
    syntaxErrors.set(line, { file, line, path: "", ...explain(message, written) });
  }
  if (syntaxErrors.size > 0) return [...syntaxErrors.values()];

  const [first, second] = documents.filter(({ contents }) => contents && !isNull(contents));
  if (!first) return refuse(1, "the file is empty");
  if (second) return refuse(lineAt(second.range[0]), "a second YAML document starts here; a file holds one");

  const expansion = new Expansion();
  const { value } = expansion.expand(first.contents, 0);
  const errors = expansion.errors.map(({ offset, ...error }) => ({
    file,
    line: lineAt(offset),
    path: "",
    ...error,
  }));
  if (errors.length > 0) return errors;
  return {
    file,
    value,
    lineOf(parent, key) {
      const offset = expansion.offsets.get(parent)?.get(key);
      return offset === undefined ? undefined : lineAt(offset);
    },
  };
}

/** Data that is already parsed, such as a stored revision. */
export function sourceOf(file: string, value: unknown): Source {
  return { file, value, lineOf: () => undefined };
}

function explain(message: string, line: string): { cause: string; example?: string } {
  const [, key, cron] = UNQUOTED_CRON.exec(line) ?? [];
  if (cron) {
    return {
      cause: "a cron that starts with * needs quotes, because YAML reads a bare * as an alias",
      example: `${key}: "${cron.replace(/,$/, "")}"`,
    };
  }
  if (message.includes("call stack")) return { cause: `over the limit of ${LIMITS.nesting} levels` };
  if (/^(Nested mappings|Block collections) are not allowed/.test(message)) {
    return {
      cause:
        'two keys run together: look for a missing comma, a wrong indent, or a value with ": " that needs quotes',
      example: 'labels: "use: web, tier=front"',
    };
  }
  return { cause: `not valid YAML or JSON: ${message}` };
}

function isNull(node: unknown): boolean {
  return isScalar(node) && node.value === null;
}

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
class Expansion {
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
