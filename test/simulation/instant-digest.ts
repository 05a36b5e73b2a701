// Node works a digest out on another thread, which takes real time that the virtual clock knows nothing of.
import { createHash } from "node:crypto";

crypto.subtle.digest = async (algorithm, bytes) =>
  new Uint8Array(
    createHash(algorithm.name ?? algorithm)
      .update(new Uint8Array(bytes))
      .digest(),
  ).buffer;
