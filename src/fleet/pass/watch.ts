// Following servers that are on their way in or out.
import { MINUTE, NEVER, SECOND } from "../../time/units.ts";
import { type Call, call, type Turn } from "./call.ts";
import { deadlineOf, moveTo, stateOf } from "./life.ts";
import { pagesOf } from "./listing.ts";

const POLL_MS_PER_FURTHER_PAGE = 2 * SECOND;
const FIRST_CHECK_AFTER_DELETE_MS = SECOND;
/** A server that takes longer than this to go is left to the routine listing. */
const WATCH_REMOVAL_MS = 5 * MINUTE;

/** A create call can be accepted and still fail in one of the actions that it began. */
export function checkActions({ pool, account, now: askedAt }: Turn): Call | undefined {
  const { provider } = account;
  const check = provider.actions?.bind(provider);
  const ids: string[] = [];
  const actions: string[] = [];
  for (const id of pool.unchecked) {
    const pending = pool.server(id)?.actions ?? [];
    if (pending.length === 0) pool.unchecked.delete(id);
    else if (ids.length === 0 || actions.length + pending.length <= provider.traits.batch.actions) {
      ids.push(id);
      actions.push(...pending);
    }
  }
  if (!check || ids.length === 0) return undefined;

  const settle = (
    now: number,
    isPending: (action: string) => boolean,
    errorOf?: (action: string) => string | undefined,
  ) => {
    for (const known of ids.map((id) => pool.server(id))) {
      if (known?.state !== "booting") continue;
      const error = known.actions.map((action) => errorOf?.(action)).find(Boolean);
      const server = { ...known, actions: known.actions.filter(isPending) };
      if (error) moveTo(pool, { ...server, broken: true }, "failed", now, account.redact(error));
      else
        moveTo(pool, server, server.status === "running" ? stateOf(pool, server, askedAt) : "booting", now);
    }
  };
  return call({
    kind: "read",
    before() {
      for (const id of ids) pool.unchecked.delete(id);
    },
    send: () => check(actions),
    succeeded(statuses, now) {
      const statusOf = (action: string) => statuses.find(({ id }) => id === action);
      settle(
        now,
        (action) => statusOf(action)?.done === false,
        (action) => statusOf(action)?.error,
      );
    },
    // Actions that the cloud does not know say nothing either way. Otherwise the next poll asks again.
    failed(failure, now) {
      if (failure.kind === "invalid") settle(now, () => false);
    },
  });
}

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
