/** What a fleet file may hold. docs/configuration.md lists them for users. */
export const LIMITS = {
  /** A revision is one SQLite row, and a row holds 2 MB. */
  fileBytes: 1_900_000,
  nesting: 32,
  /** Counted with every alias expanded. */
  values: 500_000,
  pools: 2_000,
  rulesPerPool: 256,
  /** Those in `defaults` count once for each pool that inherits them. */
  rules: 40_000,
  serversPerPool: 5_000,
  calendarEntries: 2_000,
  /** EC2 takes 50 tags, and five are ours. */
  labels: 45,
  /** More than these are counted and not listed. */
  errors: 2_000,
} as const;
