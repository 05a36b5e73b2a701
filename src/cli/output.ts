import type { FleetConfig } from "../config/model.ts";

export type RunSet = FleetConfig["runset"];
export type Format = RunSet["output_format"];

export interface Output {
  json?: boolean;
  output?: Format;
}

export function chosenFormat({ json, output }: Output): Format | undefined {
  return json ? "json" : output;
}

/** A flag decides, and otherwise the fleet's `runset.output_format`. */
export function formatOf(output: Output, runset: RunSet | undefined): Format {
  return chosenFormat(output) ?? runset?.output_format ?? "human";
}

/** Prints a command's one result. Progress and questions go to standard error, so this can always be piped. */
export async function print(
  output: Output,
  runset: RunSet | undefined,
  data: unknown,
  human: () => string,
): Promise<void> {
  const format = formatOf(output, runset);
  if (format === "human") console.log(human());
  else if (format === "json") console.log(JSON.stringify(data, null, 2));
  else process.stdout.write((await import("./yaml.ts")).toYaml(data));
}
