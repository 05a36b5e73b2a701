// How far a window has to be searched shows only by searching, so the searches keep count.
// A step is about the work of finding one weekly match. A valid fleet takes the same steps on any machine.
let steps = 0;

export function spendSteps(count: number): void {
  steps += count;
}

/** A function that tells how many steps have been spent since this call. */
export function stepCounter(): () => number {
  const before = steps;
  return () => steps - before;
}
