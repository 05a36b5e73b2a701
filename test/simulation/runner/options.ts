import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";

/** Reads `--seeds`, `--first` and `--workers`, and any other words as `names`. */
export function readOptions(defaultSeeds) {
  const defaults = { seeds: defaultSeeds, first: 1, workers: availableParallelism() };
  const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: "string" }]));
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const numbers = Object.entries(values).map(([name, text]) => {
    if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} must be a whole number above 0`);
    return [name, Number(text)];
  });
  return { ...defaults, ...Object.fromEntries(numbers), names: positionals };
}
