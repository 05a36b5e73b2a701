import { LineCounter } from "yaml";
import { Expansion } from "./expansion.ts";
import type { Finding } from "./finding.ts";
import { jsonTree } from "./json-tree.ts";
import { LIMITS } from "./limits.ts";
import { explainSyntax } from "./syntax.ts";
import { type Node, OverLimit } from "./tree.ts";
import { YamlReader } from "./yaml-tree.ts";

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

export function readSource(file: string, bytes: Uint8Array): Source | Finding[] {
  const refuse = (cause: string) => [{ file, line: 1, path: "", cause }];
  if (bytes.length > LIMITS.fileBytes)
    return refuse(`the file is over the limit of ${LIMITS.fileBytes} bytes`);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    return refuse("the file is not UTF-8 text; save it as UTF-8");
  }
  const lines = linesOf(text);
  if (lines.lineStarts.length > LIMITS.lines)
    return refuse(`the file is over the limit of ${LIMITS.lines} lines`);

  const errors: Finding[] = [];
  const lineAt = (offset: number) => lines.linePos(offset).line;
  const report: Report = (offset, cause, example) => {
    if (errors.length > LIMITS.errors) throw new OverLimit(offset, `${LIMITS.errors} errors`);
    errors.push({ file, line: lineAt(offset), path: "", cause, example });
  };
  // The parser would read on past it, and a comment would swallow the keys that follow.
  const bareReturn = text.search(/\r[^\r\n]/);
  if (bareReturn >= 0) {
    report(bareReturn, "lines end in a bare carriage return; save the file with LF or CRLF line ends");
    return errors;
  }
  const expansion = new Expansion(report);
  try {
    const tree = jsonTree(text) ?? yamlTree(text, lines, report);
    if (errors.length > 0) return byLine(errors);
    if (!tree) return refuse("the file is empty");
    const value = expansion.expand(tree);
    if (errors.length > 0) return errors;
    // Everything is on the first line, so the offsets can go.
    if (lines.lineStarts.length === 1) return sourceOf(file, value);
    const lineOf = (parent: object, key: string | number) => {
      const offset = expansion.offsetOf(parent, key);
      return offset === undefined ? undefined : lineAt(offset);
    };
    return { file, value, lineOf };
  } catch (error) {
    if (!(error instanceof OverLimit)) throw error;
    return [...byLine(errors), { file, line: lineAt(error.offset), path: "", cause: error.message }];
  }
}

/** Data that is already parsed, such as a stored revision. */
export function sourceOf(file: string, value: unknown): Source {
  return { file, value, lineOf: () => undefined };
}

const byLine = (errors: Finding[]) => errors.sort((a, b) => a.line - b.line);

type Report = (offset: number, cause: string, example?: string) => void;

/** The file's one document. Of the syntax errors on a line, only the first is reported. */
function yamlTree(text: string, lines: LineCounter, report: Report): Node | undefined {
  const faulty = new Set<number>();
  const reader = new YamlReader((offset, message) => {
    const { line } = lines.linePos(offset);
    if (faulty.has(line)) return;
    const written = text.slice(lines.lineStarts[line - 1], lines.lineStarts[line]).slice(0, 1_000);
    const { cause, example } = explainSyntax(message, written);
    report(offset, cause, example);
    faulty.add(line);
  });
  const [first, second] = reader.documents(text);
  if (second && faulty.size === 0)
    report(second.offset, "a second YAML document starts here; a file holds one");
  return first?.tree;
}

/** Stops one line past the limit. */
function linesOf(text: string): LineCounter {
  const lines = new LineCounter();
  let start = 0;
  do {
    lines.addNewLine(start);
    start = text.indexOf("\n", start) + 1;
  } while (start > 0 && lines.lineStarts.length <= LIMITS.lines);
  return lines;
}
