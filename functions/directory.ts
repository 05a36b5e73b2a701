import { DurableObject } from "cloudflare:workers";
import { deskOf, type TokenDesk, Tokens } from "../src/access/tokens.ts";
import { FleetNames } from "../src/fleet/directory.ts";
import { log } from "./env.ts";
import { sqlOf } from "./sql.ts";

export class Directory extends DurableObject {
  readonly #names = new FleetNames(sqlOf(this.ctx.storage));
  readonly #tokens = deskOf(new Tokens({ sql: sqlOf(this.ctx.storage), log, now: Date.now }));

  add(name: string): boolean {
    return this.#names.add(name);
  }

  names(): string[] {
    return this.#names.all();
  }

  tokens(...call: Parameters<TokenDesk>) {
    return this.#tokens(...call);
  }
}
