import { invalidInput } from "./errors.ts";

const DEFAULT_PAGE_SIZE = 25;
const MAX_PAGE_SIZE = 50;

export type SortKeys<Entry> = Record<"id" | "name" | "created", (entry: Entry) => string | number>;

/** Sorts in place by the query's `sort` parameters; the first one weighs most. */
export function sortEntries<Entry>(entries: Entry[], query: URLSearchParams, keys: SortKeys<Entry>): void {
  for (const sort of query.getAll("sort").reverse()) {
    const [, field, direction] = /^(id|name|created)(?::(asc|desc))?$/.exec(sort) ?? [];
    if (field === undefined) throw invalidInput("sort", `cannot sort by '${sort}'`);
    const keyOf = keys[field as keyof SortKeys<Entry>];
    const sign = direction === "desc" ? -1 : 1;
    entries.sort((a, b) => {
      const [left, right] = [keyOf(a), keyOf(b)];
      if (left === right) return 0;
      return left < right ? -sign : sign;
    });
  }
}

/** A test for a repeatable parameter. With none given, every value passes. */
export function anyOf(query: URLSearchParams, name: string, allowed: string[]): (value?: string) => boolean {
  const wanted = query.getAll(name);
  const unknown = wanted.find((value) => !allowed.includes(value));
  if (unknown !== undefined) throw invalidInput(name, `'${unknown}' is not a valid choice`);
  return (value = "") => wanted.length === 0 || wanted.includes(value);
}

function positiveInteger(query: URLSearchParams, name: string, fallback: number): number {
  const value = Number(query.get(name) ?? fallback);
  if (!Number.isSafeInteger(value) || value < 1) throw invalidInput(name, "must be a positive integer");
  return value;
}

/** Pages are cut afresh on each call, so a deletion shifts them, as it does at Hetzner. */
export function paginate<Entry>(entries: Entry[], query: URLSearchParams) {
  const page = positiveInteger(query, "page", 1);
  const size = Math.min(positiveInteger(query, "per_page", DEFAULT_PAGE_SIZE), MAX_PAGE_SIZE);
  const lastPage = Math.max(1, Math.ceil(entries.length / size));
  const pagination = {
    page,
    per_page: size,
    previous_page: page > 1 ? page - 1 : null,
    next_page: page < lastPage ? page + 1 : null,
    last_page: lastPage,
    total_entries: entries.length,
  };
  return { page: entries.slice((page - 1) * size, page * size), meta: { pagination } };
}
