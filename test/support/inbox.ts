/** Nothing listens here: the rig's network hands these requests to its inbox. */
export const INBOX = "http://127.0.0.1:10";

export const isTaken = ({ status = 200, lose }) => status < 300 && lose !== "request";

/**
 * Stands for every webhook and reply address. A post is `{path, headers, text, body, at}`, and `fateOf` says what
 * becomes of it: the `status` and `headers` of its answer, how many `ms` that takes (`Infinity` for never), and whether
 * to `lose` the `request` or the `reply`.
 */
export class Inbox {
  /** Every attempt. */
  sent = [];
  /** Those that were taken. */
  posts = [];
  fateOf = (_post) => ({});
  #clock;

  constructor(clock) {
    this.#clock = clock;
  }

  at(path) {
    return this.posts.filter((post) => post.path.startsWith(path));
  }

  async fetch(request, isAlive = () => true) {
    const text = await request.text();
    const path = request.url.slice(INBOX.length);
    const post = {
      path,
      headers: request.headers,
      text,
      body: JSON.parse(text),
      at: this.#clock.now(),
      isAlive,
    };
    return new Promise((resolve, reject) => {
      if (!isAlive()) return;
      this.sent.push(post);
      const { status = 200, headers = {}, ms = 20, lose } = this.fateOf(post) ?? {};
      if (isTaken({ status, lose })) this.posts.push(post);
      const end = (settle, value) => {
        post.endedAt ??= this.#clock.now();
        if (isAlive()) settle(value);
      };
      request.signal?.addEventListener("abort", () => end(reject, request.signal.reason));
      // Real errors and answers repeat the URL too.
      const answer = () => end(resolve, new Response(`about ${request.url}`, { status, headers }));
      this.#clock.after(
        ms,
        lose ? () => end(reject, new Error(`connection to ${request.url} reset`)) : answer,
      );
    });
  }
}
