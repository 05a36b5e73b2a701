import { keyOfAlert } from "../../../src/fleet/commands/alerts.ts";

/** A job or an alert counts from when it is accepted, counts once, and never again after its end was accepted. */
export function triggers(referee) {
  const { books } = referee;
  /** By key: the latest start that has ended. */
  const ended = new Map();
  let seenVersion = -1;

  function verify() {
    const refuse = (check, message) => referee.breach(6, check, message);
    const counted = new Set();
    for (const pool of books.pools().keys()) {
      for (const { id, source, def, triggers: held = [] } of books.requests(pool, referee.now())) {
        if (source === "github" && def.amount !== held.length)
          refuse("counted once", `${id} asks for ${def.text}, for ${held.length} jobs`);
        for (const { key, since } of held) {
          if (counted.has(key)) refuse("counted once", `${key} counts twice`);
          if (since <= ended.get(key)) refuse("ended for good", `${key} counts after its end`);
          counted.add(key);
        }
      }
    }
  }

  function requireStored(pool, key, runner?) {
    const trigger = books.triggers(pool, referee.now()).find((each) => each.key === key);
    if (!trigger || (runner && trigger.runner !== runner))
      referee.breach(6, "trigger kept", `${key} was accepted, and is not in the database`);
  }

  function onJob({ id, state, runner }, outcome) {
    const pool = /it counts in (\w+)/.exec(outcome)?.[1];
    if (pool) requireStored(pool, `job ${id}`, runner);
    if (state === "completed" && !outcome.includes("no pool has")) ended.set(`job ${id}`, Infinity);
  }

  function onAlert({ pool, fingerprint, endsAt }, outcome) {
    const key = keyOfAlert(fingerprint, pool, "launch");
    if (endsAt) ended.set(key, Math.max(endsAt, ended.get(key) ?? 0));
    else if (outcome.includes(" in force")) requireStored(pool, key);
  }

  return {
    command(command) {
      const { kind, answer } = command;
      // An export has no receipts, and lacks what ended after it.
      if (kind === "import") ended.clear();
      if ((kind !== "job" && kind !== "alert") || answer.status >= 300) return;
      (kind === "job" ? onJob : onAlert)(command, answer.body.outcomes[0]);
      verify();
    },
    step() {
      if (seenVersion !== books.versions.requests) verify();
      seenVersion = books.versions.requests;
    },
  };
}
