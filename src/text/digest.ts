import { sha256 } from "hono/utils/crypto";

/** SHA-256, in hexadecimal. */
export async function digestOf(text: string): Promise<string> {
  return (await sha256(text)) as string;
}
