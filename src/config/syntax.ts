import type { Finding } from "./finding.ts";

type Explanation = Pick<Finding, "cause" | "example">;

const UNQUOTED_CRON = /\b(from|to):\s*(\*[^\s,}]*(?: +[^\s}]+){4})/;

/** What copying and pasting leaves in a line, which the parser can only describe by its effect. */
const LEFTOVERS: [RegExp, string][] = [
  [/^\s*```/, "this line is a Markdown code fence; remove it"],
  [/^\s*\/[/*]/, "JSON has no comments; remove this one, or start it with #"],
  [/(^ *|:)\u00a0/, "this line has a non-breaking space where YAML needs a plain one"],
];

/** Turns the parser's message about a line into its likely cause. */
export function explainSyntax(message: string, line: string): Explanation {
  const leftover = LEFTOVERS.find(([pattern]) => pattern.test(line));
  if (leftover) return { cause: leftover[1] };
  const [, key, cron] = UNQUOTED_CRON.exec(line) ?? [];
  if (cron) {
    return {
      cause: "a cron that starts with * needs quotes, because YAML reads a bare * as an alias",
      example: `${key}: "${cron.replace(/,$/, "")}"`,
    };
  }
  if (/^(Nested mappings|Block collections) are not allowed/.test(message)) {
    return {
      cause:
        'two keys run together: look for a missing comma, a wrong indent, or a value with ": " that needs quotes',
      example: 'labels: "use: web, tier=front"',
    };
  }
  return { cause: `not valid YAML or JSON: ${message}` };
}
