// From a verified command to its reply. Nothing here waits for a cloud.
import { askEach } from "../fleet/ask-each.ts";
import type { Act } from "../fleet/commands/chat.ts";
import { Refusal } from "../fleet/commands/refusal.ts";
import type { Fleets } from "../fleet/engine.ts";
import type { Message } from "../messages/message.ts";
import { Fault } from "../text/fault.ts";
import { quote } from "../text/words.ts";
import type { Zone } from "../time/zone.ts";
import { confirmationOf } from "./confirmations.ts";
import { deedOf, type Sentence, sentenceOf, VERBS } from "./grammar.ts";
import { detailOf, HELP, overviewOf } from "./replies.ts";
import { admissionOf, type Reach, reachOf, type Target, targetOf, zoneOf } from "./targets.ts";

export interface Command extends Omit<Act, "deed"> {
  text: string;
  isButton: boolean;
}

export interface Reply {
  message: Message;
  /** What changes something is said to the whole channel. */
  isPrivate: boolean;
  isForbidden?: boolean;
}

export async function converse(fleets: Fleets, command: Command, now: number): Promise<Reply> {
  const reply = await replyTo(fleets, command, now);
  if (!("kind" in reply)) return reply;
  const isStale = command.isButton && (reply.kind === "not-found" || reply.kind === "stale");
  const title = `${isStale ? "This button is out of date, and did nothing" : "Nothing was changed"}: ${reply.detail}`;
  const isMistyped = reply.kind === "invalid" || reply.kind === "not-found";
  const advice = isStale ? ["/scale status shows how things stand"] : ["/scale help shows what it takes"];
  return {
    message: { title, lines: isStale || isMistyped ? advice : [] },
    isPrivate: true,
    isForbidden: reply.kind === "forbidden",
  };
}

async function replyTo(fleets: Fleets, command: Command, now: number): Promise<Reply | Refusal> {
  const sentence = sentenceOf(command.text);
  if (sentence instanceof Fault) return new Refusal("invalid", sentence.cause);
  const reach = await reachOf(fleets, command.asker, sentence);
  if (reach.fleets.length === 0) {
    if (reach.silent > 0) return new Refusal("conflict", "a fleet gave no answer; try again");
    const admission = admissionOf(command.asker);
    return new Refusal(
      "forbidden",
      `you have no role here. An admin can give you one by merging this into the fleet file: ${admission}`,
    );
  }
  const { verb, fleet, name, rest } = sentence;
  if (verb === "help") return privately(HELP);
  const isQuestion = verb === "status" || verb === "why";
  if (verb === "status" && !fleet && !name) return overview(fleets, reach);
  const target = targetOf(reach, sentence);
  if (target instanceof Refusal) return target;
  if (!isQuestion)
    return change(fleets, command, { ...sentence, verb }, { ...target, zone: zoneOf(reach, target) }, now);
  if (rest) return new Refusal("invalid", `${quote(rest)} is more than this command takes`);
  if (!target.pool)
    return overview(fleets, {
      fleets: reach.fleets.filter((each) => each.fleet === target.fleet),
      silent: 0,
    });
  const status = await fleets.get(target.fleet).run("poolStatus", target.pool);
  return status.ok ? privately(detailOf(status.answer)) : status;
}

async function overview(fleets: Fleets, reach: Reach): Promise<Reply> {
  const names = reach.fleets.map(({ fleet }) => fleet);
  const asked = await askEach(names, (fleet) => fleets.get(fleet).run("measure", {}));
  const measured = asked.flatMap(({ fleet, answer }) => (answer ? { ...answer, fleet } : []));
  return privately(overviewOf(measured, reach.silent + asked.length - measured.length));
}

async function change(
  fleets: Fleets,
  command: Command,
  { verb, rest, isAsked }: Sentence & { verb: Act["deed"]["verb"] },
  { fleet, pool, zone }: Target & { zone: Zone },
  now: number,
): Promise<Reply | Refusal> {
  if (!pool && verb !== "pause" && verb !== "resume")
    return new Refusal("invalid", `${fleet} is a fleet; name one of its pools`);
  if (isAsked)
    return new Refusal("invalid", "that reads as a question; to do it, leave out the question mark");
  const deed = deedOf(verb, rest, zone, now);
  if (deed instanceof Fault) return new Refusal("invalid", withWordOrder(deed.cause, verb, rest, pool?.pool));
  if (pool?.id && (deed.id || verb === "request" || verb === "pause" || verb === "resume"))
    return new Refusal("invalid", `${pool.id} is an id; name its pool, ${pool.pool}`);
  const result = await fleets
    .get(fleet)
    .run("act", { ...command, deed: { ...deed, pool: pool?.pool, id: deed.id ?? pool?.id } });
  if (!result.ok) return { ...result, detail: withWordOrder(result.detail, verb, rest, pool?.pool) };
  return { message: confirmationOf(verb, result.answer, command.actor, zone), isPrivate: false };
}

/** `web pause` asks for a rule of that name. */
function withWordOrder(cause: string, verb: string, rest: string, pool = ""): string {
  const [word = "", ...words] = rest.split(" ");
  const meant = verb === "request" && VERBS.find((known) => known === word.toLowerCase());
  return meant ? `the command comes first; did you mean ${quote([meant, pool, ...words].join(" "))}?` : cause;
}

export function privately(message: Message): Reply {
  return { message, isPrivate: true };
}
