import type { Launch } from "../../providers/provider.ts";
import { HOUR } from "../../time/units.ts";
import { backOff } from "../backoff.ts";
import type { PoolState } from "../pool.ts";
import type { LookupRecord } from "../store/records.ts";
import { type Call, call, type Turn } from "./call.ts";

/** How soon new servers follow a newly published image. Applying the file looks everything up again at once. */
const REFRESH_MS = HOUR;

/** The names in a pool's spec that need ids, with what is known of each. Pools of an account share the answers. */
export function lookupsOf({ account, config, fleet }: PoolState) {
  if (!account || !config.spec || config.leftAlone) return [];
  return account.provider.references(config.spec).map((reference) => {
    const key = JSON.stringify(reference);
    return { reference, key, record: fleet.store.lookups.in(account.key).get(key) };
  });
}

/** Undefined until every name has an id. */
export function resolvedFor(pool: PoolState): Launch["resolved"] | undefined {
  const resolved = lookupsOf(pool).map(({ reference, record }) => ({
    kind: reference.kind,
    id: record?.id ?? "",
    keptVolumes: record?.keptVolumes,
  }));
  return resolved.every(({ id }) => id) ? resolved : undefined;
}

/** A refused create may be down to an id that has since gone, such as that of a deregistered image. */
export function forgetLookups(pool: PoolState): void {
  for (const { key } of lookupsOf(pool)) pool.fleet.store.lookups.delete(pool.account?.key ?? "", key);
}

/** Looks names up ahead of need, so that a mistake shows at once and an opening window finds the ids ready. */
export function lookUp({ pool, account, now }: Turn): Call | undefined {
  const due = lookupsOf(pool).find(({ key, record }) => {
    if (account.lookupsInFlight.get(key)?.add(pool)) return false;
    // Nothing wakes up for a refresh; it comes with the routine listing.
    return record?.id && !record.backoff
      ? now - record.at >= REFRESH_MS
      : pool.hasReached(record?.backoff?.until, now);
  });
  if (!due) return undefined;
  const { key, reference, record } = due;
  const store = (answer: LookupRecord) => pool.fleet.store.lookups.put(account.key, key, answer);
  return call({
    kind: "read",
    before: () => account.lookupsInFlight.set(key, new Set()),
    send: () => account.provider.resolve(reference),
    after() {
      for (const waiting of account.lookupsInFlight.get(key) ?? []) waiting.touch();
      account.lookupsInFlight.delete(key);
    },
    succeeded: (resolved, at) => store({ ...resolved, at }),
    failed(failure, at) {
      if (failure.kind === "throttled") return;
      // An old id serves through an outage, but not once the cloud says that there is no such thing.
      const known = failure.kind === "invalid" ? undefined : record;
      store({ ...known, at, backoff: backOff(record?.backoff, failure, at) });
    },
  });
}
