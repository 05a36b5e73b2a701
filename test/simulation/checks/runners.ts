import { NAMELESS_RUNNER } from "../messaging/jobs.ts";

/** Whether a stored job runs on this server, or may do so. */
export function runsJob(books, pool, server, now) {
  // A runner can start before the controller has seen its server finish booting.
  const isOn = ({ runner }) =>
    runner === server.id || runner === server.name
      ? server.state === "ready" || server.state === "booting"
      : server.state === "ready" && runner?.startsWith(NAMELESS_RUNNER);
  return books.triggers(pool, now).some(isOn);
}

/** A server that runs a job is deleted only to get under max. */
export function runners(referee) {
  const { books, lives } = referee;

  return {
    send({ kind, input, at }) {
      for (const id of kind === "remove" ? input : []) {
        const { pool } = lives.get(id) ?? {};
        const server = books.server(pool, id);
        if (!server || !runsJob(books, pool, server, at)) continue;
        const present = [...books.records("servers", pool).values()].filter(
          ({ state }) => state !== "removing" && state !== "gone",
        );
        if (present.length <= books.termsOf(pool, at).max)
          referee.breach(2, "running job", `${id} of ${pool} was deleted while it ran a job`);
      }
    },
  };
}
