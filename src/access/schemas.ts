import * as z from "zod";
import { choice, matching, oneOrMany, section } from "../config/fields.ts";
import { LABEL } from "../config/labels.ts";
import { EndFields } from "../policy/admission.ts";
import { ADMIN, ROLES } from "./grant.ts";

/** Live ones. As many revoked and expired ones are remembered. */
export const MOST_TOKENS = 1_000;
const MOST_SCOPES = 100;

const ScopeEntry = matching(/^[^/]+(\/[^/]+)?$/, "fleet or fleet/pool").refine(
  (entry) => entry.split("/").every((name) => LABEL.test(name)),
  "must be the name of a fleet, or fleet/pool, with no wildcard",
);

export const NewToken = section({
  name: matching(/^[a-z\d][\w.@-]{0,62}$/i, "up to 63 letters, digits and . _ @ -")
    .refine(
      (name) => name.toLowerCase() !== ADMIN.name,
      "is what events call TIDESCALE_ADMIN_TOKEN; choose another",
    )
    .describe("What events call its holder"),
  role: choice(ROLES).default("viewer"),
  // An empty list must not mean everything: it is what a script sends when its variable is unset.
  scope: oneOrMany(ScopeEntry)
    .refine(
      ({ length }) => length > 0 && length <= MOST_SCOPES,
      `must have 1 to ${MOST_SCOPES} entries, or be left out`,
    )
    .optional()
    .describe("Fleets, and pools as fleet/pool. Without it, the whole controller"),
  ...EndFields,
});

const instant = z.iso.datetime();

const TokenFacts = z.object({
  id: z.string().regex(/^[\da-f]{16}$/),
  name: NewToken.shape.name,
  role: z.enum(ROLES),
  scope: z.array(ScopeEntry).min(1).max(MOST_SCOPES).nullable(),
  created_at: instant,
  created_by: z.string(),
  expires_at: instant.nullable(),
  revoked_at: instant.nullable(),
  revoked_by: z.string().nullable(),
  last_used_at: instant.nullable().describe("To within an hour"),
});

/** As it is stored and exported, so this is a storage format. */
export const TokenRecord = TokenFacts.extend({ sha256: z.string().regex(/^[\da-f]{64}$/) });
export const TokenView = TokenFacts.extend({ state: z.enum(["active", "expired", "revoked"]) });
export const IssuedToken = TokenView.extend({ token: z.string().describe("Shown only this once") });
export const TokenList = z.object({ tokens: z.array(TokenView) });
export const TokenSnapshot = z.object({ tokens: z.array(TokenRecord).max(2 * MOST_TOKENS) });

export type TokenRecord = z.infer<typeof TokenRecord>;
export type TokenView = z.infer<typeof TokenView>;
export type IssuedToken = z.infer<typeof IssuedToken>;
export type TokenList = z.infer<typeof TokenList>;
export type TokenSnapshot = z.infer<typeof TokenSnapshot>;
