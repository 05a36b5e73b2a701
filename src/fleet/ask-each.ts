import { messageOf } from "../text/words.ts";
import type { Result } from "./commands/refusal.ts";

interface Asked<Answer> {
  fleet: string;
  answer?: Answer;
  error?: string;
}

/** A fleet that cannot be reached has an error and no answer, and spoils no other's. One that refuses is left out. */
export async function askEach<Answer>(
  names: string[],
  ask: (fleet: string) => Promise<Result<Answer>>,
): Promise<Asked<Answer>[]> {
  const asked = names.map(async (fleet): Promise<Asked<Answer>[]> => {
    try {
      const result = await ask(fleet);
      return result.ok ? [{ fleet, answer: result.answer }] : [];
    } catch (error) {
      return [{ fleet, error: messageOf(error) }];
    }
  });
  return (await Promise.all(asked)).flat();
}
