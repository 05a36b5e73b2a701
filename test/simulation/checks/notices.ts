import { isTaken } from "../../support/inbox.ts";
import { HOOK } from "../messaging/messaging.ts";

const TITLE_OF_PROBLEM = /^\S+ has a problem: /;
/** A channel cannot hear that it is dead, and a create that fails for another cause is the same problem still. */
const MAY_GO_UNTOLD = new RegExp(`^cannot (notify ${HOOK.name}|create servers):`);

/** The signed channel gets each stored notice, one for each problem, and the end of whatever it heard begin. */
export function notices(referee) {
  const { books } = referee;
  /** Since the channel was last added, or the fleet imported. Null while the file lacks the channel. */
  let span = null;
  let seenVersion = -1;

  function followChannel() {
    if (!books.revision().fleet.channels.some(({ name }) => name === HOOK.name)) span = null;
    else span ??= { afterEvent: books.lastEvent(), stored: new Map(), taken: new Set(), pools: new Map() };
  }

  /** A pool that is forgotten takes its problems with it, so a pool of the same name starts afresh. */
  function followPools() {
    for (const pool of span.pools.keys()) if (!books.pools().has(pool)) span.pools.delete(pool);
    for (const pool of books.pools().keys()) if (!span.pools.has(pool)) span.pools.set(pool, new Set());
  }

  function followOutbox() {
    const waiting = books.records("outbox", HOOK.name);
    for (const [id, notice] of waiting) {
      if (span.stored.has(id)) continue;
      span.stored.set(id, { ...notice, begun: span.pools.get(notice.pool) });
    }
    for (const [id, notice] of span.stored) {
      if (notice.isGone || waiting.has(id)) continue;
      notice.isGone = true;
      if (!span.taken.has(id) && referee.now() < notice.until)
        referee.breach(6, "notice kept", `${id} left the outbox, and never arrived: ${notice.title}`);
    }
  }

  function take({ id, kind, subject, title }) {
    const begun = span.stored.get(id)?.begun;
    const situation = kind.startsWith("shortfall") ? "shortfall" : subject;
    if (!span.stored.has(id) || span.taken.has(id)) return;
    span.taken.add(id);
    if (kind.endsWith("-over")) begun?.delete(situation);
    if (kind !== "problem" && kind !== "shortfall") return;
    if (begun?.has(situation))
      referee.breach(6, "told once", `a second notice with no end between: ${title}`);
    begun?.add(situation);
  }

  function requireNoticeOfEachProblem() {
    const told = [...span.taken].map((id) => span.stored.get(id));
    const unclaimed = told
      .filter(({ kind }) => kind === "problem")
      .map(({ at, pool = null, title }) => `${at} ${pool} ${title.replace(TITLE_OF_PROBLEM, "")}`);
    for (const { at, pool, message } of books.events("problem", span.afterEvent)) {
      const index = unclaimed.indexOf(`${at} ${pool} ${message}`);
      if (index >= 0) unclaimed.splice(index, 1);
      else if (!MAY_GO_UNTOLD.test(message))
        referee.breach(6, "problem told", `no notice told of this problem: ${message}`);
    }
  }

  function requireEnds() {
    for (const [pool, begun] of span.pools) {
      const { announced, desired } = books.pools().get(pool);
      const ready = [...books.records("servers", pool).values()].filter(({ state }) => state === "ready");
      for (const situation of begun) {
        const lasts = situation === "shortfall" ? ready.length < desired : announced.includes(situation);
        if (!lasts) referee.breach(6, "end told", `no notice told that ${situation} is over in ${pool}`);
      }
    }
  }

  function follow() {
    const { revisions, pools, outbox } = books.versions;
    if (seenVersion === revisions + pools + outbox) return;
    seenVersion = revisions + pools + outbox;
    followChannel();
    if (!span) return;
    followPools();
    followOutbox();
  }

  return {
    post(post) {
      follow();
      if (!span || !post.path.startsWith(HOOK.path) || !isTaken(post.fate)) return;
      for (const notice of post.body.notices) take(notice);
    },
    command({ kind }) {
      // An export has no outbox.
      if (kind === "import") span = null;
      follow();
    },
    step: follow,
    rest() {
      if (!span) return;
      requireNoticeOfEachProblem();
      requireEnds();
    },
  };
}
