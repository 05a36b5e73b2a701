import { plural } from "../text/words.ts";

/** What is said in chat. All of it is plain text, and may hold anything that users wrote. */
export interface Message {
  title: string;
  /** The most important first, as the last are left out where there is no room. */
  lines?: string[];
  offers?: Offer[];
}

/** Something to do next. A button sends `command`, and where there are no buttons people type it. */
export interface Offer {
  label: string;
  /** What follows `/scale`. It holds only our own ids and names that the fleet file's rules keep plain. */
  command: string;
  /** The same for the command line: what follows `tidescale`. */
  cli: string;
}

export type OfferForm = "button" | "chat" | "cli";

export function typedForm({ command, cli }: Offer, form: OfferForm): string {
  return form === "cli" ? `tidescale ${cli}` : `/scale ${command}`;
}

const LONGEST_LINE = 700;
const ROOM_FOR_REST = 30;

/** The title and as many lines as fit into `room` characters, each escaped. */
export function fitted({ title, lines = [] }: Message, room: number, escaped: (text: string) => string) {
  const shown = { title: clipped(title, escaped), lines: [] as string[] };
  let left = room - shown.title.length - ROOM_FOR_REST;
  for (const line of lines) {
    const text = `• ${clipped(line, escaped)}`;
    left -= text.length + 1;
    if (left < 0) break;
    shown.lines.push(text);
  }
  const rest = lines.length - shown.lines.length;
  if (rest > 0) shown.lines.push(`… and ${plural(rest, "more line")}`);
  return shown;
}

/** It cuts before it escapes, so that no escape is cut in two. */
function clipped(text: string, escaped: (text: string) => string): string {
  let result = escaped(defused(text));
  for (let length = LONGEST_LINE - 1; result.length > LONGEST_LINE; length = Math.floor(length * 0.8))
    result = escaped(defused(`${text.slice(0, length)}…`));
  return result;
}

/**
 * One line, in which nothing is a mention, link, channel, tag or emoji. Escaping does not stop those on every
 * platform, so a zero-width space splits each.
 */
function defused(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, " ")
    .replace(/[\p{Cf}\p{Cs}]/gu, "")
    .replace(/[@<~#](?=\S)|:(?=[^\s\d]|\d+:(?!\d))|\.(?=[^\s\d."])/g, "$&\u200b")
    .trim();
}
