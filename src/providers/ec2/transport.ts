import { FetchHttpHandler } from "@smithy/fetch-http-handler";
import type { Fetch } from "../provider.ts";

// The root is `<Action>Response`, or just `Response` for an error.
const WHOLE_ANSWER = /<\/\w*Response>\s*$/;
const TAIL_LENGTH = 200;

/** An answer that EC2 did not write, or that lacks its end. */
export class ForeignAnswer extends Error {
  readonly status: number;

  constructor({ ok, status }: Response) {
    super(ok ? "an unreadable answer" : `HTTP ${status}`);
    this.status = status;
  }
}

/** The SDK takes an empty body or any XML, even a proxy's sign-in page, for a success. This keeps those from it. */
export function handlerOver(fetch: Fetch): FetchHttpHandler {
  return new FetchHttpHandler({
    async customFetch(request) {
      const response = await fetch(request as Request);
      const text = await response.text();
      if (!WHOLE_ANSWER.test(text.slice(-TAIL_LENGTH))) throw new ForeignAnswer(response);
      return new Response(text, { status: response.status, headers: response.headers });
    },
  });
}
