import * as z from "zod";
import { PLATFORM_SECRETS } from "../config/chat.ts";
import { JOB_STATES, type Job } from "../fleet/commands/jobs.ts";
import { parseJson, Refusal } from "../fleet/commands/refusal.ts";
import { hasHmac } from "../text/signature.ts";
import { type Delivery, formOf, type Sender } from "./sender.ts";

export const github: Sender = {
  secret: PLATFORM_SECRETS.github,
  async doubt({ headers, body }, secret) {
    const signature = headers.get("X-Hub-Signature-256")?.replace(/^sha256=/, "") ?? "";
    const isSigned = await hasHmac(signature, secret, "", body);
    return isSigned ? undefined : `X-Hub-Signature-256 does not match the body and ${this.secret}`;
  },
};

const WorkflowJob = z.object({
  action: z.string(),
  workflow_job: z.object({
    id: z.int(),
    labels: z.array(z.string()),
    runner_name: z.string().max(255).nullish(),
    created_at: z.iso.datetime({ offset: true }).transform(Date.parse).optional(),
  }),
});

const Ping = z.object({ hook: z.object({ events: z.array(z.string()) }).optional() });

/** `ping` for the test that follows a webhook's creation, and undefined for what concerns no runner. */
export function newsOf({ headers, body }: Delivery): Job | "ping" | Refusal | undefined {
  // A new webhook sends a form, unless its content type is changed.
  const isForm = headers.get("Content-Type")?.includes("urlencoded");
  const json = isForm ? (formOf(body).payload ?? body) : body;
  const event = headers.get("X-GitHub-Event");
  if (event === "ping") return pingOf(json);
  if (event !== "workflow_job") return undefined;
  const payload = parseJson(WorkflowJob, json);
  if (payload instanceof Refusal) return payload;
  const { id, labels, runner_name: runner, created_at: createdAt } = payload.workflow_job;
  const state = JOB_STATES.find((known) => known === payload.action);
  return state && { id, state, labels, runner: runner || undefined, createdAt };
}

function pingOf(json: string | Uint8Array): "ping" | Refusal {
  const ping = parseJson(Ping, json);
  if (ping instanceof Refusal) return ping;
  const isSubscribed = ping.hook?.events.some((event) => event === "workflow_job" || event === "*") ?? true;
  return isSubscribed ? "ping" : new Refusal("invalid", "the webhook does not send the event Workflow jobs");
}
