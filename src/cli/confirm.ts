import { createInterface } from "node:readline/promises";
import { BadInput } from "./failure.ts";
import { formatOf, type Output, type RunSet } from "./output.ts";

export interface Asking extends Output {
  yes?: boolean;
  dryRun?: boolean;
}

export const DRY_RUN = "This was a dry run; nothing has changed.";

/** Shows a plan and asks. It returns only on a yes; `otherwise` says what a no means. */
export async function confirm(
  options: Output,
  runset: RunSet,
  plan: string,
  question: string,
  otherwise: string,
): Promise<void> {
  const show = formatOf(options, runset) === "human" ? console.log : console.error;
  show(`${plan}\n`);
  if (!process.stdin.isTTY) throw new BadInput(`${otherwise}: there is no terminal to ask on, so add --yes`);
  const questions = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await questions.question(`${question} [y/N] `).catch(() => "");
  questions.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new Error(otherwise);
}
