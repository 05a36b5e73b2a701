// Node works these out on another thread, which takes real time that the virtual clock knows nothing of.
import { createHash, createHmac, KeyObject, verify } from "node:crypto";

crypto.subtle.digest = async (algorithm, bytes) =>
  new Uint8Array(
    createHash(algorithm.name ?? algorithm)
      .update(new Uint8Array(bytes))
      .digest(),
  ).buffer;

const importKey = crypto.subtle.importKey.bind(crypto.subtle);
crypto.subtle.importKey = (format, bytes, algorithm, _, uses) =>
  importKey(format, bytes, algorithm, true, uses);

crypto.subtle.sign = async (_, key, bytes) =>
  new Uint8Array(createHmac("sha256", KeyObject.from(key)).update(bytes).digest()).buffer;

crypto.subtle.verify = async (_, key, signature, bytes) =>
  verify(null, bytes, KeyObject.from(key), signature);
