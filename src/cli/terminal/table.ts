import { stripVTControlCharacters } from "node:util";
import { paint } from "./paint.ts";

type Cell = string | number | null;

const widthOf = (text: string) => stripVTControlCharacters(text).length;

/** Lines with aligned columns. A null shows as a dash. */
export function columns(rows: Cell[][]): string[] {
  const texts = rows.map((row) => row.map((cell) => String(cell ?? "-")));
  const widths: number[] = [];
  for (const row of texts) {
    for (const [index, text] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, widthOf(text));
  }
  const pad = (text: string, index: number) => text + " ".repeat((widths[index] ?? 0) - widthOf(text));
  return texts.map((row) => row.map(pad).join("  ").trimEnd());
}

export function table(headings: string[], rows: Cell[][]): string[] {
  return columns([headings.map((heading) => paint().dim(heading.toUpperCase())), ...rows]);
}

export function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** Blocks of lines, with an empty line between those that have any. */
export function paragraphs(...blocks: string[][]): string {
  return blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join("\n"))
    .join("\n\n");
}

export function utcTime(instant: string): string {
  return `${instant.slice(0, 19).replace("T", " ")}Z`;
}
