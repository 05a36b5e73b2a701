import { once } from "node:events";
import { Client } from "../../client/client.ts";
import { messageOf } from "../../text/words.ts";
import { iso, MINUTE } from "../../time/units.ts";
import { lockState } from "./state-lock.ts";
import { type HostOptions, hostAndPort, startWorkerd } from "./workerd.ts";

const REACHABLE_AS: Record<string, string> = { "0.0.0.0": "127.0.0.1", "*": "127.0.0.1", "::": "::1" };

/** Runs the controller until a signal stops it. `whileRunning` starts once it answers, and is told when to end. */
export async function runController(
  options: HostOptions,
  whileRunning: (url: string, stopping: AbortSignal) => Promise<void>,
): Promise<void> {
  const signalled = Promise.race(["SIGINT", "SIGTERM", "SIGHUP"].map((name) => once(process, name)));
  const unlock = await lockState(options.state);
  const workerd = await startWorkerd(options);
  const url = `http://${hostAndPort(REACHABLE_AS[options.host] ?? options.host, workerd.port)}`;

  // In place of Cloudflare's cron trigger. The first round picks up whatever a crash left half done.
  const token = options.secrets.TIDESCALE_ADMIN_TOKEN?.trim();
  const stopping = new AbortController();
  const watch = async () => {
    try {
      if (token) await new Client(url, token).reconcile();
    } catch (error) {
      if (!stopping.signal.aborted)
        options.onLog(
          JSON.stringify({ at: iso(Date.now()), level: "error", message: `watchdog: ${messageOf(error)}` }),
        );
    }
  };
  const watchdog = setInterval(watch, MINUTE);
  void watch();

  const crashed = workerd.ended.then(() => Promise.reject(new Error("workerd has ended unexpectedly")));
  try {
    await Promise.race([signalled, crashed, whileRunning(url, stopping.signal).then(() => signalled)]);
  } finally {
    stopping.abort();
    clearInterval(watchdog);
    await workerd.stop();
    unlock();
  }
}
