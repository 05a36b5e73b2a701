import { Fault } from "../text/fault.ts";
import { tooLong } from "../text/too-long.ts";
import { quote, tidy } from "../text/words.ts";
import { LIMITS } from "./limits.ts";

/** How many servers a rule or request asks for: `4`, `+2` or `150%`. */
export interface Def {
  kind: "count" | "delta" | "percent";
  amount: number;
  text: string;
}

const SIGNAL = /^[a-z_][\w.-]* ?[/@] ?[\d.]+%?$/i;
const LARGEST_PERCENT = 10_000;

export function parseDef(written: string): Def | Fault {
  const overlong = tooLong(written);
  if (overlong) return overlong;
  const text = tidy(written);
  const [, sign, count] = /^([+-]?) ?(\d+)(?:\.0+)?$/.exec(text) ?? [];
  if (count !== undefined) {
    if (Number(count) > LIMITS.serversPerPool) {
      return new Fault(`${quote(text)} is over the limit of ${LIMITS.serversPerPool} servers to a pool`);
    }
    return { kind: sign ? "delta" : "count", amount: Number(sign + count), text: `${sign}${Number(count)}` };
  }
  const [, percent] = /^(\d+(?:\.\d{1,2})?) ?%$/.exec(text) ?? [];
  if (percent !== undefined) {
    if (Number(percent) > LARGEST_PERCENT) return new Fault(`${quote(text)} is over ${LARGEST_PERCENT}%`);
    return { kind: "percent", amount: Number(percent), text: `${Number(percent)}%` };
  }
  if (SIGNAL.test(text)) return new Fault(`${quote(text)} uses a signal, and signals are not supported yet`);
  return new Fault(`${quote(text)} is not a count (4), a difference (+2, -1) or a percentage (150%)`);
}

/** The count that `def` gives, where relative ones refer to `base`. It may be negative. */
export function countOf({ kind, amount }: Def, base: number): number {
  if (kind === "count") return amount;
  // In hundredths of a percent, so that 110% of 10 is 11 and not a hair above it.
  return kind === "delta" ? base + amount : Math.ceil((base * Math.round(amount * 100)) / 10_000);
}

/** A rule's difference or percentage, with what it refers to. */
export function relativeInWords({ kind, text }: Def): string {
  return kind === "delta" ? `default ${text}` : `${text} of default`;
}
