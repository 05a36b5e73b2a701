// The rows of the chat benchmark. `prepare` gives the call to time, and its answer must match `expected`.
import { IDS, notificationOf } from "../support/senders.ts";

const MOST_OPEN_REQUESTS = 50;
const FIRST_ALERT_AT = Date.now();

function commandsOn(platform) {
  const saying = (textOf, expected) => ({
    expected,
    prepare: async (scene, index) => scene.sending(scene.senders.say(platform, await textOf(scene, index))),
  });
  return Object.entries({
    scale: saying(async (scene, index) => {
      if (index % MOST_OPEN_REQUESTS === MOST_OPEN_REQUESTS - 1) await scene.cancelRequests();
      return `${scene.poolAt(index)} ${2 + (index % 3)} for 1h`;
    }, /request r-/),
    why: saying((scene, index) => `why ${scene.poolAt(index)}`, /min is 0/),
    status: saying(() => "status", /\d pools: /),
    "mistyped pool": saying(
      (scene, index) => `${scene.poolAt(index).replace("web", "wbe")} 2`,
      /did you mean/,
    ),
    "approve ID": saying(async (scene) => `approve ${await scene.nextProposal()}`, /approved by/),
  }).map(([name, each]) => [`${platform}: ${name}`, each]);
}

export const cases = {
  "/healthz": { expected: /ok/, prepare: (scene) => () => scene.http("GET", "/healthz") },
  ...Object.fromEntries(Object.keys(IDS).flatMap(commandsOn)),
  // These two start and end in turn, so each call changes a count.
  "GitHub job": {
    expected: /counts in runners"/,
    prepare: (scene, index) =>
      scene.sending(scene.senders.job(index % 2 ? "completed" : "queued", Math.floor(index / 2))),
  },
  alert: {
    expected: /in force|no longer counts/,
    prepare(scene, index) {
      const fingerprint = `alert-${Math.floor(index / 2)}`;
      const body = notificationOf({
        fingerprint,
        startsAt: FIRST_ALERT_AT,
        endsAt: index % 2 ? Date.now() : undefined,
      });
      return () => scene.asAlertmanager("POST", "/v1/fleets/shop/alerts?pool=runners&rule=backlog", body);
    },
  },
};
