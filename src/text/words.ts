import { closest, distance } from "fastest-levenshtein";

const LONGEST_QUOTE = 80;

/** Users' text inside a message: on one line, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

const fold = (word: string) => word.slice(0, LONGEST_QUOTE).toLowerCase();

export function nearest(word: string, known: readonly string[]): string | undefined {
  const folded = known.map(fold);
  return known[folded.indexOf(closest(fold(word), folded))];
}

/** The tail of a "no such thing" message: the likely typo, or else what there is to choose from. */
export function suggest(word: string, known: readonly string[]): string {
  const match = nearest(word, known);
  if (match === undefined) return "";
  const isTypo = distance(fold(word), fold(match)) <= Math.max(2, match.length / 3);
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

/** V8 keeps the whole text behind a slice of it, and every piece of a concatenation. This keeps neither. */
export function compactCopy(text: string): string {
  return text.split("").join("");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

const MOST_LISTED = 5;

/** The first few of a list that can be long. */
export function listed(items: readonly string[]): string {
  const shown = items.slice(0, MOST_LISTED).join(", ");
  return items.length > MOST_LISTED ? `${shown} and ${items.length - MOST_LISTED} more` : shown;
}
