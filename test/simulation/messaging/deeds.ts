const ANSWER = { status: 200 };

/** What a confirmation in chat says was done, as the API's commands that would have done the same. */
export function deedsIn(words, now, lastsMs) {
  const [title, deed] = words.split("\n");
  const pool = /shop\/(\w+)/.exec(title)?.[1];
  const ids = deed.match(/\b[rp]-\w+/g) ?? [];
  const [id] = ids;
  const until = now + lastsMs;
  const done = (kind, keys) => ({ kind, pool, answer: ANSWER, ...keys });
  const said = pool ? deed : title;
  if (said.includes("extended as")) return [done("extend", { id, until })];
  if (said.includes("cancelled")) return ids.map((each) => done("cancel", { id: each }));
  if (said.includes("paused")) return [done("pause", { until })];
  if (said.includes("resumed")) return [done("resume")];
  if (said.includes("request")) {
    // The reply does not say whether it names a rule, which a later file may lack.
    return [
      done("request", {
        answer: { ...ANSWER, body: { id, until: new Date(until).toISOString(), rule: "any" } },
      }),
    ];
  }
  // Nor when a proposal lapses, so the verdict is held only to this instant.
  const proposal = { id, until: new Date(now + 1).toISOString() };
  return [done(said.includes("approved") ? "approve" : "reject", { proposal })];
}
