import { MINUTE } from "../time/units.ts";
import { apply } from "./commands/apply.ts";
import { pause, resume } from "./commands/pause.ts";
import { answerProposal } from "./commands/proposals.ts";
import { Refusal } from "./commands/refusal.ts";
import { cancel, extend, request } from "./commands/requests.ts";
import { events, fleetStatus, poolStatus } from "./commands/status.ts";
import { FleetState } from "./fleet.ts";
import { Passes } from "./pass/passes.ts";
import type { Ports } from "./ports.ts";

const STALE_MS = 5 * MINUTE;

/** The watchdog's visit: have every pool looked at, and say whether passes had stopped. */
function reconcile({ accounts, pools, record, ports }: FleetState, _: object): { stale: boolean } {
  for (const account of accounts.values()) account.resyncAsked = true;
  for (const pool of pools.values()) pool.touch();
  return { stale: ports.clock.now() - (record?.passFinishedAt ?? 0) > STALE_MS };
}

const QUERIES = { fleetStatus, poolStatus, events };
const COMMANDS = { ...QUERIES, apply, request, cancel, extend, answerProposal, pause, resume, reconcile };

export type CommandName = keyof typeof COMMANDS;
export type InputOf<Name extends CommandName> = Parameters<(typeof COMMANDS)[Name]>[1];
export type AnswerOf<Name extends CommandName> = Exclude<
  Awaited<ReturnType<(typeof COMMANDS)[Name]>>,
  Refusal
>;

/** Plain data, so that it can cross from a Durable Object to its caller. */
export type Result<Answer> = { ok: true; answer: Answer } | ({ ok: false } & Refusal);

/** One fleet, wherever it runs. */
export interface FleetHandle {
  run<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<Result<AnswerOf<Name>>>;
}

/** Every fleet of a controller. */
export interface Fleets {
  names(): Promise<string[]>;
  get(name: string): FleetHandle;
}

/** A fleet's engine. Commands only write and wake; the alarm's pass does the rest. */
export class Engine implements FleetHandle {
  readonly #fleet: FleetState;
  readonly #passes: Passes;

  constructor(ports: Ports) {
    this.#fleet = new FleetState(ports);
    this.#passes = new Passes(this.#fleet);
  }

  alarm(): Promise<void> {
    return this.#passes.run();
  }

  async run<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<Result<AnswerOf<Name>>> {
    const fleet = this.#fleet;
    if (!fleet.current && name !== "apply") return { ok: false, kind: "not-found", detail: "no such fleet" };
    const command = COMMANDS[name] as (fleet: FleetState, input: InputOf<Name>) => unknown;
    const answer = await command(fleet, input);
    if (answer instanceof Refusal) return { ok: false, ...answer };
    if (fleet.current && !(name in QUERIES)) this.#passes.wake();
    return { ok: true, answer: answer as AnswerOf<Name> };
  }
}
