import { MINUTE, SECOND } from "../../../src/time/units.ts";

const TIMEOUT_MS = 10 * SECOND;
const LONGEST_WAIT_MS = 5 * MINUTE;
const CONNECTIONS_PER_DELIVERY = 6;

/** Deliveries keep to their share of connections, end in time, and back off. */
export function deliveries(referee) {
  const refuse = (check, message) => referee.breach(5, check, message);
  const share = Math.max(1, Math.floor(referee.limits.connections / CONNECTIONS_PER_DELIVERY));
  const inFlight = new Set();
  /** By path: how many deliveries have failed in a row, and when the next may start. */
  const failures = new Map();
  let upsets = 0;

  function noteEnd({ path, fate, endedAt }) {
    const hasFailed = fate.lose || fate.status >= 300;
    // After an upset, the failure may not have been stored.
    if (!hasFailed || upsets !== referee.upsets) return failures.delete(path);
    const times = (failures.get(path)?.times ?? 0) + 1;
    const askedMs = Number(fate.headers?.["Retry-After"] ?? 0) * SECOND;
    const waitMs = Math.max(askedMs, Math.min(LONGEST_WAIT_MS, SECOND * 2 ** (times - 1)));
    failures.set(path, { times, until: endedAt + waitMs });
  }

  function noteEnds() {
    for (const post of inFlight) {
      if (post.endedAt !== undefined) noteEnd(post);
      if (post.endedAt !== undefined || !post.isAlive()) inFlight.delete(post);
    }
  }

  return {
    post(post) {
      noteEnds();
      inFlight.add(post);
      if (inFlight.size > share) refuse("delivery connections", `${inFlight.size} deliveries are in flight`);
      const { times, until } = failures.get(post.path) ?? {};
      if (post.at < until)
        refuse("delivery back-off", `a delivery ${until - post.at} ms early, after ${times} failures`);
    },
    ask({ kind }) {
      // Applying is how people say that they have mended the cause.
      if (kind === "apply" || kind === "import") failures.clear();
    },
    step() {
      noteEnds();
      upsets = referee.upsets;
      for (const { at } of inFlight)
        if (referee.now() - at > TIMEOUT_MS)
          refuse("delivery timeout", `a delivery is still awaited after ${referee.now() - at} ms`);
    },
  };
}
