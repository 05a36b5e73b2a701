import { listen } from "../support/controller.ts";

export const NEVER_ANSWERED = new Promise(() => {});

/**
 * Stands for every webhook and reply address, on loopback. A post is `{path, headers, text, body}`.
 * `statusOf` gives the status of its answer, or a promise of one.
 */
export async function startReceiver(statusOf = (_post) => 200) {
  /** Every attempt. */
  const sent = [];
  /** Those that were taken. */
  const posts = [];
  const server = await listen(async (request) => {
    const text = await request.text();
    const post = {
      path: new URL(request.url).pathname,
      headers: request.headers,
      text,
      body: JSON.parse(text),
    };
    sent.push(post);
    const status = await statusOf(post);
    if (status === 200) posts.push(post);
    return new Response("", { status });
  });
  return { ...server, sent, posts };
}
