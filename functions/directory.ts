import { DurableObject } from "cloudflare:workers";
import { FleetNames } from "../src/fleet/directory.ts";
import { sqlOf } from "./sql.ts";

export class Directory extends DurableObject {
  readonly #names = new FleetNames(sqlOf(this.ctx.storage));

  add(name: string): void {
    this.#names.add(name);
  }

  names(): string[] {
    return this.#names.all();
  }
}
