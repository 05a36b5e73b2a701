import { z } from "zod";
import { Fault } from "../text/fault.ts";
import { quote } from "../text/words.ts";
import { mapOf, orIssue, text } from "./fields.ts";

/** Valid on both clouds, as a label's key or value. */
export const LABEL = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;
export const LABEL_FORM =
  "up to 63 letters, digits, dots, dashes and underscores, with a letter or digit at each end";
const KEY_PREFIX = /^[a-z\d][a-z\d.-]{0,62}\//;
const RESERVED = /^(tidescale-|hetzner\.cloud\/|Name$)/;

/** Reads `use: web, tier=front`. A word alone is a label with an empty value. */
export function parseLabels(written: string): Record<string, string> | Fault {
  const labels = new Map<string, string>();
  for (const item of written.split(/[,\n]/).filter((part) => part.trim())) {
    const [key = "", ...value] = item.split(/[:=]/);
    if (labels.has(key.trim())) return new Fault(`the label ${quote(key.trim())} is given twice`);
    labels.set(key.trim(), value.join(":").trim());
  }
  return Object.fromEntries(labels);
}

export const Labels = z.preprocess(
  (input, context) => (typeof input === "string" ? orIssue(parseLabels(input), context) : input),
  mapOf(text).superRefine((labels, context) => {
    for (const [key, value] of Object.entries(labels)) {
      const refuse = (message: string) => context.addIssue({ code: "custom", message, path: [key] });
      if (RESERVED.test(key)) refuse(`the label ${quote(key)} is reserved`);
      else if (!LABEL.test(key.replace(KEY_PREFIX, "")))
        refuse(`the key ${quote(key)} must be ${LABEL_FORM}`);
      else if (value && !LABEL.test(value)) refuse(`the value ${quote(value)} must be ${LABEL_FORM}`);
    }
  }),
);
