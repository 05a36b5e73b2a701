// Reads the large files that are named, or all of them, and prints a line of JSON for each. To cap the heap:
//   node --max-old-space-size=96 --max-semi-space-size=4 test/config/read-large-files.ts
import { read } from "./files.ts";
import { REFUSED, VALID } from "./large-files.ts";

const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys({ ...VALID, ...REFUSED })) {
  const text = (VALID[name] ?? REFUSED[name][0])();
  const before = process.threadCpuUsage();
  const cause = read(text).errors?.at(-1).cause;
  const { user, system } = process.threadCpuUsage(before);
  console.log(JSON.stringify({ name, bytes: text.length, cpuMs: Math.round((user + system) / 1000), cause }));
}
