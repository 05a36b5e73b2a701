import { Fault } from "./fault.ts";
import { quote } from "./words.ts";

const LONGEST_TEXT = 200;

/** Parsers ask this first. It bounds their work, and the text that is stored of what they accept. */
export function tooLong(written: string, longest = LONGEST_TEXT): Fault | undefined {
  return written.length > longest ? new Fault(`${quote(written)} is over ${longest} characters`) : undefined;
}
