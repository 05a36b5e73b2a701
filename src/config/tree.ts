import { LIMITS } from "./limits.ts";

/** A file as it is written, with aliases not yet resolved. It is a fraction of the size of the library's tree. */
export type Node = { offset: number; anchor?: string } & (
  | { text: string | undefined }
  | { alias: string }
  | { items: Node[] }
  /** A key with no colon after it has no value. */
  | { keys: Node[]; values: (Node | undefined)[] }
);

/** Stops the reading of a file that is past a limit. */
export class OverLimit extends Error {
  readonly offset: number;

  constructor(offset: number, limit: string) {
    super(`over the limit of ${limit}`);
    this.offset = offset;
  }
}

export const LEVELS_OR_VALUES = `${LIMITS.nesting} levels or ${LIMITS.values} values, aliases included`;

/** A quick look at a text. Inside brackets, every value comes after one of these marks. */
export function hasFewMarks(text: string): boolean {
  const marks = /[[{,]/g;
  for (let count = 0; count < LIMITS.values; count++) if (!marks.test(text)) return true;
  return false;
}
