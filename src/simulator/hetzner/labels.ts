import type { Labels } from "../model.ts";
import { invalidInput } from "./errors.ts";

const WORD = /^[a-z0-9]([\w.-]{0,61}[a-z0-9])?$/i;
const PREFIX = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;

export function isLabelKey(key: string): boolean {
  const slash = key.indexOf("/");
  if (slash < 0) return WORD.test(key);
  const prefix = key.slice(0, slash);
  return prefix !== "hetzner.cloud" && PREFIX.test(prefix) && WORD.test(key.slice(slash + 1));
}

export function isLabelValue(value: string): boolean {
  return value === "" || WORD.test(value);
}

type LabelTest = (labels: Labels) => boolean;

const PRESENCE = /^(!?)([\w./-]+)$/;
const COMPARISON = /^([\w./-]+)\s*(==|!=|=)\s*([\w.-]*)$/;
const MEMBERSHIP = /^([\w./-]+)\s+(in|notin)\s*\(([\w.,\s-]*)\)$/;

function parseTerm(term: string): LabelTest {
  const [, negation, presentKey] = PRESENCE.exec(term) ?? [];
  if (presentKey) return (labels) => Object.hasOwn(labels, presentKey) === (negation === "");

  const [, key, operator, list] = COMPARISON.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (key === undefined || list === undefined) throw invalidInput("label_selector", `cannot read '${term}'`);
  const values: (string | undefined)[] = list.split(",").map((value) => value.trim());
  const wanted = operator !== "!=" && operator !== "notin";
  return (labels) => values.includes(labels[key]) === wanted;
}

export function parseLabelSelector(selector: string | null): LabelTest {
  if (!selector) return () => true;
  const commaOutsideParentheses = /,(?![^(]*\))/;
  const tests = selector.split(commaOutsideParentheses).map((term) => parseTerm(term.trim()));
  return (labels) => tests.every((test) => test(labels));
}
