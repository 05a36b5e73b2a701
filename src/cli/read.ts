import { readFileSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { Fault } from "../text/fault.ts";
import { messageOf } from "../text/words.ts";

export function read(path: string): Uint8Array | Fault {
  try {
    return readFileSync(path);
  } catch (error) {
    const cause =
      getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
    return new Fault(`cannot read ${path}: ${cause}`);
  }
}
