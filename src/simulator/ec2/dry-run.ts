import type { Ec2Call } from "./call.ts";
import { Ec2Refusal } from "./errors.ts";
import { parseLaunchRequest } from "./launch-request.ts";

const wouldSucceed = new Ec2Refusal(
  "DryRunOperation",
  "The request is allowed; DryRun kept it from running.",
  412,
);

/** A launch has its parameters checked, though not against stock or quota. Other actions are only authorised. */
export function dryRun(operation: string, call: Ec2Call): never {
  if (operation === "RunInstances") parseLaunchRequest(call);
  throw wouldSucceed;
}
