import * as z from "zod";
import { PLATFORM_SECRETS } from "../config/chat.ts";
import type { Job } from "../fleet/commands/jobs.ts";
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

const STATES = ["queued", "in_progress", "completed"] as const;

/** Undefined for what does not concern a runner: a ping, another event, or a job that waits for approval. */
export function jobOf({ headers, body }: Delivery): Job | Refusal | undefined {
  if (headers.get("X-GitHub-Event") !== "workflow_job") return undefined;
  // A new webhook sends a form, unless its content type is changed.
  const isForm = headers.get("Content-Type")?.includes("urlencoded");
  const payload = parseJson(WorkflowJob, isForm ? (formOf(body).payload ?? body) : body);
  if (payload instanceof Refusal) return payload;
  const { id, labels, runner_name: runner, created_at: createdAt } = payload.workflow_job;
  const state = STATES.find((known) => known === payload.action);
  return state && { id, state, labels, runner: runner || undefined, createdAt };
}
