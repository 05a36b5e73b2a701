/** At every instant, the database explains each server that is billed to us, so that no crash can leak one. */
export function journal(referee) {
  const { books, lives } = referee;
  const departed = new Set();
  let seenVersion = -1;
  let importedAt = -1;

  return {
    created({ id }, call) {
      if (call.at <= importedAt) departed.add(id);
    },
    command({ kind }) {
      if (kind === "import") importedAt = referee.now();
      // The export lacks what was made after it. That those are found again is for the settling to show.
      for (const [id, { pool, intent }] of kind === "import" ? lives : [])
        if (!books.server(pool, id) && !books.records("intents", pool).has(intent)) departed.add(id);
    },
    step() {
      const version = books.versions.servers + books.versions.intents + lives.size;
      if (version === seenVersion) return;
      seenVersion = version;
      for (const [id, { pool, intent }] of lives) {
        if (departed.has(id)) continue;
        const record = books.server(pool, id);
        if (record ? record.state !== "gone" : books.records("intents", pool).has(intent)) continue;
        if (referee.serversOf(pool).some((server) => server.id === id && server.state !== "deleting"))
          referee.breach(3, "on record", `${id} of ${pool} exists, with neither a record nor an intent`);
        departed.add(id);
      }
    },
  };
}
