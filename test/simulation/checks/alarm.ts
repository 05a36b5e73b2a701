/** A fleet with pools always has an alarm set, also in mid-pass, unless a fault has just cost it one. */
export function alarm(referee) {
  const { books, tally, rig } = referee;
  let lostAlarms = 0;
  let excusedAtWakeUp = -1;

  return {
    command({ answer }) {
      // It may have stored a first pool and failed before it could wake the fleet. The watchdog covers that.
      if (answer.status === 500) excusedAtWakeUp = rig.host.wakeUps;
    },
    step() {
      const { alarmAt, wakeUps } = rig.host;
      if (tally.faults["lost alarm"] > lostAlarms) excusedAtWakeUp = wakeUps;
      lostAlarms = tally.faults["lost alarm"];
      if (alarmAt === Infinity && excusedAtWakeUp !== wakeUps && books.clouds().size > 0)
        referee.breach(4, "alarm set", "the fleet has pools and no alarm");
    },
  };
}
