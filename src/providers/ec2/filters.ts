export type Filters = Record<string, string | string[] | undefined>;

export function byTags(labels: Record<string, string>): Filters {
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [`tag:${key}`, value]));
}

export function filtersOf(filters: Filters) {
  return Object.entries(filters).flatMap(([Name, values]) =>
    values ? [{ Name, Values: [values].flat() }] : [],
  );
}
