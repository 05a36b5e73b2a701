import { SECOND } from "../../../src/time/units.ts";
import { poolOn } from "../../support/fleet-files.ts";
import { FLEET } from "../../support/rig.ts";

/** A new channel's first notice is under way by then, and far from its timeout. */
const UNTIL_IT_HANGS_MS = 3 * SECOND;

/**
 * While a delivery hangs, a new pool gets its first call at once. This is tried at rest, as in a storm there is always
 * some other cause for a call to wait.
 */
export async function requireCallsPastHangingWebhook(referee, people) {
  const { books, rig } = referee;
  const file = JSON.parse(books.revision().document);
  const apply = async (keys) => {
    Object.assign(file, keys);
    return people.send({ kind: "apply", pools: file.servers }, "PUT", FLEET, file);
  };
  const posts = rig.inbox.sent.length;
  const { fateOf } = rig.inbox;
  rig.inbox.fateOf = (post) => Object.assign(fateOf(post), { ms: Infinity });
  await apply({ notify: { ...file.notify, late: { kind: "slack" } } });
  await rig.wait(UNTIL_IT_HANGS_MS);
  if (rig.inbox.sent.length === posts) return referee.breach(4, "welcome", "a new channel got no notice");

  const calls = rig.network.calls.length;
  await apply({ servers: [...file.servers, poolOn("hetzner", 0, { hostname: "late" })] });
  await rig.wait(SECOND);
  if (rig.network.calls.length === calls)
    referee.breach(5, "no webhook stalls a cloud", "a new pool waits for a delivery that hangs");
}
