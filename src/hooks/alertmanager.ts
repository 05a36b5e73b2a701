import * as z from "zod";
import type { Alert } from "../fleet/commands/alerts.ts";

const MOST_ALERTS = 2_000;
const LONGEST_NAME = 100;
const instant = z.iso.datetime({ offset: true });

/** Alertmanager's webhook, version 4. A group that fires can hold resolved alerts, so only their own status counts. */
export const Notification = z.object({
  alerts: z
    .array(
      z.object({
        status: z.enum(["firing", "resolved"]),
        labels: z.record(z.string(), z.string()),
        startsAt: instant,
        endsAt: instant.optional(),
        fingerprint: z.string().min(1).max(64),
      }),
    )
    .max(MOST_ALERTS),
});

/** An alert's own labels win over what the URL says for all. */
export function alertsOf(
  { alerts }: z.output<typeof Notification>,
  url: Pick<Alert, "pool" | "rule">,
): Alert[] {
  return alerts.map(({ status, labels, startsAt, endsAt, fingerprint }) => ({
    fingerprint,
    name: (labels.alertname ?? fingerprint).slice(0, LONGEST_NAME),
    startsAt: Date.parse(startsAt),
    endsAt: status === "resolved" ? Date.parse(endsAt ?? startsAt) : undefined,
    pool: labels.tidescale_pool || url.pool,
    rule: labels.tidescale_rule || url.rule,
  }));
}
