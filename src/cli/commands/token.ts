import type { Role } from "../../access/grant.ts";
import type { TokenView } from "../../access/schemas.ts";
import type { Client } from "../../client/client.ts";
import { listed, quote, suggest } from "../../text/words.ts";
import { BadInput } from "../failure.ts";
import { formatOf, type Output, print } from "../output.ts";
import { connect } from "../remote.ts";
import { paint } from "../terminal/paint.ts";
import { nameOf } from "../terminal/pools.ts";
import { table, utcTime } from "../terminal/table.ts";
import { endingOf, type Lasting } from "./requests.ts";

export async function create(
  name: string,
  options: Output & Lasting & { role: Role; scope?: string[] },
): Promise<void> {
  const client = connect();
  const written = options.scope?.flatMap((entries) => entries.split(",")).map((entry) => entry.trim());
  const { scope, notes } = written ? await resolve(client, written) : { notes: [] };
  const issued = await client.createToken({ name, role: options.role, scope, ...endingOf(options) });
  for (const note of notes) console.error(`${paint(process.stderr).yellow("note:")} ${note}`);
  const until = issued.expires_at ? utcTime(issued.expires_at) : "it is revoked";
  // Only the token goes to standard output, so that it can be captured.
  if (formatOf(options, undefined) === "human")
    console.error(
      `${issued.name} is ${issued.role} of ${scopeOf(issued)} until ${until}. This is the only time that it is shown:`,
    );
  await print(options, undefined, issued, () => issued.token);
}

/** A bare name means the one fleet or pool that has it. A scope may name what does not exist yet. */
async function resolve(client: Client, written: string[]): Promise<{ scope?: string[]; notes: string[] }> {
  const { fleets } = await client.fleets();
  const pools = fleets.flatMap((fleet) => fleet.pools);
  const known = [...fleets.map(({ fleet }) => fleet), ...pools.map(nameOf)];
  const scope = written.map((entry) => {
    const named = pools.filter(({ pool }) => pool === entry).map(nameOf);
    const meanings = known.includes(entry) ? [`${entry}/`, ...named] : named;
    if (meanings.length > 1)
      throw new BadInput(`the scope ${quote(entry)} could mean ${listed(meanings)}; write one of those`);
    return (meanings[0] ?? entry).replace(/\/$/, "");
  });
  const unknown = scope.filter((entry) => !known.includes(entry));
  return {
    scope,
    notes: unknown.map((entry) => `the scope ${quote(entry)} covers nothing yet${suggest(entry, known)}`),
  };
}

export async function list(options: Output): Promise<void> {
  const answer = await connect().tokens();
  const rows = answer.tokens.map((token) => [
    token.name,
    token.id,
    token.role,
    scopeOf(token),
    token.revoked_by ? `revoked by ${token.revoked_by}` : token.state,
    token.expires_at && utcTime(token.expires_at),
    token.last_used_at && utcTime(token.last_used_at),
  ]);
  await print(options, undefined, answer, () =>
    rows.length > 0
      ? table(["name", "id", "role", "scope", "state", "expires", "used"], rows).join("\n")
      : "No token has been issued. Start with: tidescale token create NAME",
  );
}

export async function revoke(name: string, options: Output): Promise<void> {
  // A leaked token is often at hand only as itself. Its id is the part that may go in a URL.
  const revoked = await connect().revokeToken(/^tidescale_([\da-f]{16})_/.exec(name.trim())?.[1] ?? name);
  await print(
    options,
    undefined,
    revoked,
    () => `Revoked ${revoked.name}. Its open requests and pauses stay.`,
  );
}

function scopeOf({ scope }: TokenView): string {
  return scope?.join(", ") ?? "everything";
}
