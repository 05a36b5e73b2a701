import { OWNERSHIP } from "../../../src/providers/labels.ts";
import { MINUTE, SECOND } from "../../../src/time/units.ts";

const LONGEST_LIST_WAIT_MS = 2 * MINUTE;
/** A run of failures is six calls at once, then six at doubling waits. Commands and window edges start new runs. */
const MOST_FAILURES_PER_MINUTE = 60;

/** A failure is never answered by trying again at once. */
export function backOff(referee) {
  const refuse = (message) => referee.breach(5, "back-off", message);
  /** By provider object. */
  const throttledAt = new Map();
  const failedListings = new Map();
  /** By the kind and subject of a call: when it failed, since it last worked. */
  const failures = new Map();

  function countFailure({ kind, input }, outcome) {
    if (kind !== "create" && kind !== "remove") return;
    const subject = `${kind} for ${kind === "create" ? input.labels[OWNERSHIP.pool] : input}`;
    if (outcome.kind === "ok") return failures.delete(subject);
    const now = referee.now();
    const recent = [...(failures.get(subject) ?? []).filter((at) => now - at < MINUTE), now];
    failures.set(subject, recent);
    if (recent.length > MOST_FAILURES_PER_MINUTE)
      refuse(`a ${subject} failed ${recent.length} times in a minute`);
  }

  return {
    send({ kind, cloud, provider, at }) {
      if (throttledAt.get(provider) === at) refuse(`a call to ${cloud} in the instant of a 429`);
      const failed = kind === "list" && failedListings.get(provider);
      if (failed && at - failed.at < Math.min(LONGEST_LIST_WAIT_MS, SECOND * 2 ** (failed.times - 1)))
        refuse(`a listing ${at - failed.at} ms after ${failed.times} had failed in a row`);
    },
    answer({ provider }, _outcome, listing) {
      if (listing) failedListings.delete(provider);
    },
    stored(call, outcome) {
      const { kind, provider } = call;
      if (outcome.kind === "throttled") return throttledAt.set(provider, referee.now());
      countFailure(call, outcome);
      if (kind === "list" && outcome.kind !== "ok")
        failedListings.set(provider, {
          at: referee.now(),
          times: (failedListings.get(provider)?.times ?? 0) + 1,
        });
    },
    ask({ kind }) {
      // Applying is how people say that they have mended the cause.
      if (kind !== "apply") return;
      failedListings.clear();
      failures.clear();
    },
  };
}
