/** The labels that say whose a server is. They go in the create call, so no server is ever without them. */
export const OWNERSHIP = {
  owner: "tidescale-owner",
  fleet: "tidescale-fleet",
  pool: "tidescale-pool",
  intent: "tidescale-intent",
} as const;
