import { ControllerError } from "../client/client.ts";
import { type Finding, formatFinding } from "../config/finding.ts";
import { messageOf } from "../text/words.ts";
import { chosenFormat, type Output, print } from "./output.ts";
import { paint } from "./terminal/paint.ts";

const FAILED = 1;
const BAD_INPUT = 2;

/** The user gave something wrong, and nothing was done. */
export class BadInput extends Error {
  readonly errors?: Finding[];

  constructor(message: string, errors?: Finding[]) {
    super(message);
    this.errors = errors;
  }
}

/** Says what went wrong, in the format asked for, and gives the exit code. */
export async function report(error: unknown, output: Output): Promise<number> {
  const problem = error instanceof ControllerError ? error.problem : undefined;
  const errors = error instanceof BadInput ? error.errors : problem?.errors;
  const { red, dim } = paint(process.stderr);
  for (const finding of errors ?? []) {
    console.error(formatFinding(finding));
    if (finding.example) console.error(dim(`    for example: ${finding.example}`));
  }
  console.error(`${red("error:")} ${messageOf(error)}`);
  if ((chosenFormat(output) ?? "human") !== "human")
    await print(output, undefined, { error: messageOf(error), errors }, () => "");
  return error instanceof BadInput || [400, 404, 413, 422].includes(problem?.status ?? 0)
    ? BAD_INPUT
    : FAILED;
}
