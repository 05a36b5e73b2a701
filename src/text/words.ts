import { closest, distance } from "fastest-levenshtein";

const LONGEST_QUOTE = 80;

/** Users' text inside a message: on one line, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function nearest(word: string, known: readonly string[]): string | undefined {
  return known.length === 0 ? undefined : closest(word.slice(0, LONGEST_QUOTE).toLowerCase(), known);
}

/** The tail of a "no such thing" message: the likely typo, or else what there is to choose from. */
export function suggest(word: string, known: readonly string[]): string {
  const match = nearest(word, known);
  if (match === undefined) return "";
  const isTypo = distance(word.slice(0, LONGEST_QUOTE).toLowerCase(), match) <= Math.max(2, match.length / 3);
  if (isTypo) return `; did you mean ${quote(match)}?`;
  return known.length <= 12 ? `; choose from ${known.join(", ")}` : `; the nearest is ${quote(match)}`;
}

/** Folds the spaces and dashes that word processors and chat clients put in. */
export function tidy(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .trim();
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
