const SHORTEST = 24;
const FEWEST_DISTINCT = 8;

/** Why `TIDESCALE_ADMIN_TOKEN` is not good enough. The words never repeat any of it. */
export function weaknessOf(token: string): string | undefined {
  const weakness =
    (token.length < SHORTEST && `has fewer than ${SHORTEST} characters`) ||
    (/[^ -~]/.test(token) && "has a character that an HTTP header cannot carry") ||
    (new Set(token).size < FEWEST_DISTINCT && `has fewer than ${FEWEST_DISTINCT} different characters`) ||
    (/^(.{1,16}?)\1+$/.test(token) && "repeats one short piece");
  return weakness ? `TIDESCALE_ADMIN_TOKEN ${weakness}; make one with: openssl rand -hex 32` : undefined;
}
