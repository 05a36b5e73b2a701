import { NEVER } from "../time/units.ts";
import type { PauseRecord } from "./store/records.ts";

const pauseEnd = (pause: PauseRecord | undefined) => (pause ? (pause.until ?? NEVER) : 0);

/** Of these pauses, the one in force that lasts longest. */
export function pauseAt(now: number, ...pauses: (PauseRecord | undefined)[]): PauseRecord | undefined {
  return pauses.filter((pause) => now < pauseEnd(pause)).sort((a, b) => pauseEnd(b) - pauseEnd(a))[0];
}
