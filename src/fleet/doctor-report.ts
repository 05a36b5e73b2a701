import * as z from "zod";
import { CHECK_NAMES, CHECK_STATUSES } from "../providers/check.ts";

export const DoctorCheck = z.object({
  provider: z.string(),
  check: z.enum(CHECK_NAMES),
  subject: z.string().describe("The secret, action, name or id that was checked"),
  status: z.enum(CHECK_STATUSES).describe("`unchecked` where the cloud would not or could not say"),
  message: z.string().describe("What was found, and what to do about it"),
  pools: z.array(z.string()),
});

export const DoctorReport = z.object({
  fleet: z.string(),
  ok: z.boolean().describe("Whether no check failed. Some may still be warnings, or unchecked"),
  checks: z.array(DoctorCheck),
});

export type DoctorCheck = z.output<typeof DoctorCheck>;
export type DoctorReport = z.output<typeof DoctorReport>;
