import { MINUTE } from "../../../src/time/units.ts";
import { INBOX } from "../../support/inbox.ts";
import { wordsOf } from "../../support/senders.ts";

const OPEN_MS = { slack: 30 * MINUTE, mattermost: 30 * MINUTE, discord: 15 * MINUTE };
const FINAL_WORD = /ready, after|stays at/;
const WORD_OF_DELAY = /has not reached its count/;

/** Whoever was promised a follow-up stays in the database until they have had the final word. */
export function followUps(referee) {
  const { books, rig } = referee;
  const promised = new Set();
  /** A later command from the same channel takes over the follow-up, and its answer can be lost. */
  let isChatting = false;

  const hasHeard = ({ url }, word) =>
    rig.inbox.posts.some(({ path, body }) => INBOX + path === url && word.test(wordsOf(body)));
  const isIn = (records, { url }) => [...records.values()].some(({ address }) => address?.url === url);

  function isExcused({ pool, booking, closesAt }, now) {
    const isCalledOff = booking && books.requests(pool, now).every(({ id }) => id !== booking);
    return isCalledOff || now >= closesAt - MINUTE || !books.revision().fleet.pools.has(pool);
  }

  return {
    ask({ kind }) {
      isChatting ||= kind === "chat";
    },
    command({ kind, words, deeds, asker, replyUrl }) {
      // An export has no reply address.
      if (kind === "import") promised.clear();
      if (!words?.includes("a follow-up will say")) return;
      const [{ pool, answer }] = deeds;
      const booking = words.includes(" will want ") && answer.body.id;
      promised.add({ url: replyUrl, pool, booking, closesAt: referee.now() + OPEN_MS[asker.platform] });
    },
    step() {
      for (const promise of promised) {
        if (isIn(books.records("follow_ups", promise.pool), promise)) continue;
        const isVoid = (isChatting && !promise.booking) || isExcused(promise, referee.now());
        if (!isVoid && isIn(books.records("destinations"), promise)) continue;
        promised.delete(promise);
        if (!isVoid && !hasHeard(promise, FINAL_WORD))
          referee.breach(6, "final word", `a follow-up on ${promise.pool} was forgotten untold`);
      }
      isChatting = false;
    },
    rest() {
      const now = referee.now();
      for (const promise of promised) {
        const isAhead = books.records("requests", promise.pool).get(promise.booking)?.from > now;
        if (!isAhead && !hasHeard(promise, WORD_OF_DELAY) && !isExcused(promise, now))
          referee.breach(4, "final word", `someone still waits for any word on ${promise.pool}`);
      }
    },
  };
}
