/** A forged request, a command from someone without the role, and a replay change nothing. */
export function intruders(referee) {
  const { books, rig } = referee;
  /** The reply addresses of the commands that the fleet has dealt with. Each command has its own. */
  const handled = new Set();
  let before = {};

  function isOperator({ platform, team, user }) {
    const isTheirs = (each) => each.platform === platform && each.id === team;
    return books.revision().fleet.teams.find(isTheirs)?.users.get(user) === "operator";
  }

  function flawOf({ kind, isForged, asker, replyUrl }) {
    if (isForged) return "forged";
    if (kind !== "chat") return undefined;
    if (!isOperator(asker)) return "unauthorised";
    return handled.has(replyUrl) ? "replayed" : undefined;
  }

  return {
    ask(command) {
      if (command.kind === "chat" || command.kind === "job")
        before = { writes: rig.host.writes, upsets: referee.upsets, flaw: flawOf(command) };
    },
    command({ kind, replyUrl, deeds = [], sent }) {
      // An export has no receipts.
      if (kind === "import") handled.clear();
      if (kind !== "chat" && kind !== "job") return;
      const hasWritten = rig.host.writes > before.writes;
      if (before.flaw && (hasWritten || deeds.length > 0))
        referee.breach(6, `nothing ${before.flaw}`, `${sent} was ${before.flaw}, and took effect`);
      if (deeds.length > 0 || (hasWritten && referee.upsets === before.upsets)) handled.add(replyUrl);
    },
  };
}
