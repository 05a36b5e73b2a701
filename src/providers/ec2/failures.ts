import * as z from "zod";
import { messageOf } from "../../text/words.ts";
import { type Failure, kindOfStatus } from "../provider.ts";
import { ForeignAnswer } from "./transport.ts";

// The code decides before the status: a lack of capacity arrives as a 500, and a throttle as a 503.
const KINDS: [RegExp, Failure["kind"]][] = [
  [/^(RequestLimitExceeded|Throttling)/, "throttled"],
  [/^(Insufficient\w+|Unsupported|UnfulfillableCapacity|SpotMaxPriceTooLow)$/, "no-capacity"],
  // Too many for one call. Waiting does not help, and a smaller batch does.
  [/^RequestResourceCountExceeded$/, "no-capacity"],
  [/(Limit|Count)Exceeded$/, "quota"],
  [
    /^(AuthFailure|Unauthorized\w+|Blocked|PendingVerification|OptInRequired|RequestExpired|ExpiredToken)$/,
    "denied",
  ],
  // An earlier call with this token did launch something.
  [/^Idempotent/, "unknown"],
];

const ServiceError = z.object({ name: z.string(), $metadata: z.object({ httpStatusCode: z.int() }) });

export function codeOf(error: unknown): string | undefined {
  return ServiceError.safeParse(error).data?.name;
}

export function failureOf(error: unknown): Failure {
  if (error instanceof ForeignAnswer) return { kind: kindOfStatus(error.status), message: error.message };
  if (error instanceof z.ZodError) {
    return { kind: "unknown", message: `an unreadable answer, at ${error.issues[0]?.path.join(".")}` };
  }
  const answer = ServiceError.safeParse(error).data;
  // The encoded part of a denial is longer than any message that we keep, and useless once cut.
  const [message = ""] = messageOf(error).split(/\n| Encoded authorization failure message:/);
  if (!answer) return { kind: "unknown", message };
  const kind =
    KINDS.find(([codes]) => codes.test(answer.name))?.[1] ?? kindOfStatus(answer.$metadata.httpStatusCode);
  return { kind, message: `${answer.name}: ${message}` };
}

/** Other calls use the same code for other things, which have nothing to do with protection. */
export function terminationFailureOf(error: unknown): Failure {
  const failure = failureOf(error);
  return codeOf(error) === "OperationNotPermitted" ? { ...failure, kind: "protected" } : failure;
}
