import type { Labels } from "../model.ts";
import type { World } from "../world.ts";
import { hetznerCatalogue } from "./catalogue.ts";
import { notFound } from "./errors.ts";
import { parseLabelSelector } from "./labels.ts";
import { anyOf, paginate, sortEntries } from "./listing.ts";

export interface CatalogueEntry {
  id: number;
  name: string | null;
  created?: string;
  labels?: Labels;
}

export function listCatalogue(key: string, entries: CatalogueEntry[], query: URLSearchParams) {
  const name = query.get("name");
  const isSelected = parseLabelSelector(query.get("label_selector"));
  const matches = entries.filter((entry) => (!name || entry.name === name) && isSelected(entry.labels ?? {}));
  sortEntries(matches, query, {
    id: (entry) => entry.id,
    name: (entry) => entry.name ?? "",
    created: (entry) => entry.created ?? "",
  });
  const { page, meta } = paginate(matches, query);
  return { [key]: page, meta };
}

export function getEntry(key: string, entries: CatalogueEntry[], id: string) {
  const entry = entries.find((candidate) => `${candidate.id}` === id);
  if (!entry) throw notFound(key);
  return { [key]: entry };
}

export function listImages(query: URLSearchParams) {
  const hasArchitecture = anyOf(query, "architecture", ["x86", "arm"]);
  const hasType = anyOf(query, "type", ["system", "app", "snapshot", "backup"]);
  const hasStatus = anyOf(query, "status", ["available", "creating", "unavailable"]);
  const images = hetznerCatalogue.images.filter(
    (image) => hasArchitecture(image.architecture) && hasType(image.type) && hasStatus(image.status),
  );
  return listCatalogue("images", images, query);
}

export function serverTypesIn(world: World) {
  return hetznerCatalogue.serverTypes.map((type) => ({
    ...type,
    locations: type.locations.map((place) => ({
      ...place,
      available: world.stockLeft(type.name, place.name) > 0,
    })),
  }));
}
