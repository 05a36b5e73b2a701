import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

/** Its log is read on, so that the pipe never fills. */
function addressOf(alertmanager) {
  return new Promise((found, reject) => {
    let log = "";
    alertmanager.on("error", (cause) =>
      reject(new Error("prometheus-alertmanager is missing: run .ci/install-judges", { cause })),
    );
    alertmanager.on("close", () => reject(new Error(`prometheus-alertmanager ended: ${log}`)));
    alertmanager.stderr.on("data", (chunk) => {
      log = (log + chunk).slice(-4000);
      const [, address] = /msg="Listening on" address=(127\.0\.0\.1:\d+)\s/.exec(log) ?? [];
      if (address) found(`http://${address}`);
    });
  });
}

/** Starts Alertmanager on loopback, with clustering off, and with the `alertmanager.yml` in `folder`. */
export async function startAlertmanager(folder) {
  const flags = [
    `--config.file=${join(folder, "alertmanager.yml")}`,
    `--storage.path=${join(folder, "alertmanager")}`,
    "--web.listen-address=127.0.0.1:0",
    "--cluster.listen-address=",
  ];
  // With no environment, so that it knows of no proxy.
  const alertmanager = spawn(".tools/bin/prometheus-alertmanager", flags, {
    env: {},
    stdio: ["ignore", "ignore", "pipe"],
  });
  const url = await addressOf(alertmanager);

  return {
    /** Hands it an alert, as Prometheus does. One with an `endsAt` that has passed is resolved. */
    async report(alert) {
      const response = await fetch(`${url}/api/v2/alerts`, {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify([alert]),
      });
      if (!response.ok) throw new Error(`Alertmanager answered ${response.status}: ${await response.text()}`);
    },

    /** Its own count of webhook calls that have ended, and of those that failed. */
    async calls() {
      const metrics = await (await fetch(`${url}/metrics`)).text();
      const count = (name) =>
        Number(
          new RegExp(`^alertmanager_notification_${name}{integration="webhook"} (\\d+)$`, "m").exec(
            metrics,
          )[1],
        );
      return { ended: count("requests_total"), failed: count("requests_failed_total") };
    },

    async stop() {
      if (alertmanager.kill()) await once(alertmanager, "exit");
    },
  };
}
