/** The labels that say whose a server is. They go in the create call, so no server is ever without them. */
export const OWNERSHIP = {
  owner: "tidescale-owner",
  fleet: "tidescale-fleet",
  pool: "tidescale-pool",
  intent: "tidescale-intent",
} as const;

/** EC2 puts this on an instance that it scales itself. */
export const AUTO_SCALING_GROUP = "aws:autoscaling:groupName";
