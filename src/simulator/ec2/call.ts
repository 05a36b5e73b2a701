import type { World } from "../world.ts";
import type { Query } from "./query.ts";

/** What each action's handler receives. */
export interface Ec2Call {
  world: World;
  /** From the signature's scope, so that the host does not matter. */
  region: string;
  query: Query;
}
