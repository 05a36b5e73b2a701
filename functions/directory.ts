import { DurableObject } from "cloudflare:workers";
import { deskOf, type TokenDesk, Tokens } from "../src/access/tokens.ts";
import type { Platform } from "../src/config/chat.ts";
import { FleetNames } from "../src/fleet/directory.ts";
import { log } from "./env.ts";
import { sqlOf } from "./sql.ts";

export class Directory extends DurableObject {
  readonly #names = new FleetNames(sqlOf(this.ctx.storage));
  readonly #tokens = deskOf(new Tokens({ sql: sqlOf(this.ctx.storage), log, now: Date.now }));

  add(name: string, platforms: Platform[]): boolean {
    return this.#names.add(name, platforms);
  }

  names(platform?: Platform): string[] {
    return platform ? this.#names.on(platform) : this.#names.all();
  }

  tokens(...call: Parameters<TokenDesk>) {
    return this.#tokens(...call);
  }
}
