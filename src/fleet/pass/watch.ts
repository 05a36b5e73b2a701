import { MINUTE, NEVER, SECOND } from "../../time/units.ts";
import type { Turn } from "./call.ts";
import { deadlineOf } from "./life.ts";
import { pagesOf } from "./listing.ts";

const POLL_MS_PER_FURTHER_PAGE = 2 * SECOND;
const FIRST_CHECK_AFTER_DELETE_MS = SECOND;
/** A server that takes longer than this to go is left to the routine listing. */
const WATCH_REMOVAL_MS = 5 * MINUTE;

/** Asks for a listing when a booting or leaving server is due another look. */
export function watch({ pool, account, now }: Turn): undefined {
  const listedAt = pool.view?.startedAt ?? account.record.listedAt ?? 0;
  const intervalMs = Math.max(
    pool.config.runningWaitMs,
    (pagesOf(account, [pool]) - 1) * POLL_MS_PER_FURTHER_PAGE,
  );
  let dueAt = NEVER;
  let lastRemovedAt = 0;
  for (const server of pool.servers()) {
    if (server.state === "removing") lastRemovedAt = Math.max(lastRemovedAt, server.since);
    if (server.state !== "booting") continue;
    const deadline = deadlineOf(pool, server);
    dueAt = Math.min(
      dueAt,
      Math.max(listedAt, server.since) + intervalMs,
      deadline > listedAt ? deadline : NEVER,
    );
  }
  if (now - lastRemovedAt < WATCH_REMOVAL_MS && pool.busy.size === 0) {
    dueAt = Math.min(
      dueAt,
      lastRemovedAt >= listedAt ? lastRemovedAt + FIRST_CHECK_AFTER_DELETE_MS : listedAt + intervalMs,
    );
  }
  if (pool.hasReached(dueAt, now)) account.awaitingListing.add(pool);
  return undefined;
}
