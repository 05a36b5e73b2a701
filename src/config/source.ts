import {
  type Document,
  isScalar,
  LineCounter,
  type ParseOptions,
  parseAllDocuments,
  type SchemaOptions,
} from "yaml";
import { messageOf } from "../text/words.ts";
import { Expansion } from "./expansion.ts";
import type { Finding } from "./finding.ts";
import { LIMITS } from "./limits.ts";
import { explainSyntax } from "./syntax.ts";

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
    return refuse(lines.lineStarts.length, explainSyntax(messageOf(error), "").cause);
  }

  const syntaxErrors = new Map<number, Finding>();
  for (const { pos, message } of documents.flatMap((document) => document.errors)) {
    const line = lineAt(pos[0]);
    if (syntaxErrors.has(line)) continue;
    const written = text.slice(lines.lineStarts[line - 1], lines.lineStarts[line]).slice(0, 1_000);
    syntaxErrors.set(line, { file, line, path: "", ...explainSyntax(message, written) });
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

function isNull(node: unknown): boolean {
  return isScalar(node) && node.value === null;
}
