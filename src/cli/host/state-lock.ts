import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import { connect, createServer } from "node:net";

const SOCKET = "serve.sock";

/**
 * Makes a state folder this process's own, and its working folder: a socket's path must be short.
 * Two controllers on one journal would each create the missing servers. A socket, unlike a process id,
 * cannot look alive after a crash or a reboot.
 */
export async function lockState(folder: string): Promise<() => void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  process.chdir(folder);
  const lock = createServer((caller) => caller.destroy()).unref();
  const take = () => succeeds(once(lock.listen(SOCKET), "listening"));
  if (!(await take())) {
    const isHeld = await succeeds(once(connect(SOCKET), "connect"));
    if (isHeld) throw new Error(`another tidescale serve is using the state folder ${folder}`);
    await rm(SOCKET, { force: true });
    await once(lock.listen(SOCKET), "listening");
  }
  return () => lock.close();
}

function succeeds(attempt: Promise<unknown>): Promise<boolean> {
  return attempt.then(
    () => true,
    () => false,
  );
}
