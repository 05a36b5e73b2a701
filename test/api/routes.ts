import { api } from "../../src/api/app.ts";

export const POOL = "/v1/fleets/{fleet}/pools/{pool}";

export const SIGNED = ["/chat/slack", "/chat/discord", "/chat/mattermost", "/hooks/github/{fleet}"];

/** Every route that takes a token, from the router itself, so that a new one cannot be left out of a test. */
export const ROUTES = [
  ...new Set(
    api.routes
      .map(({ method, path }) => ({ method, path: path.replace(/:(\w+)/g, "{$1}") }))
      .filter(
        ({ method, path }) => method !== "ALL" && !["/healthz", "/openapi.json", ...SIGNED].includes(path),
      )
      .map(({ method, path }) => `${method} ${path}`),
  ),
];

export const concrete = (route, id = "x", fleet = "shop", pool = "web") =>
  route.replace("{fleet}", fleet).replace("{pool}", pool).replace("{id}", id).split(" ");
