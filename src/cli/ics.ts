import ICAL from "ical.js";
import { Fault } from "../text/fault.ts";
import { messageOf, quote } from "../text/words.ts";

// Many holiday feeds leave VALUE=DATE off their dates.
ICAL.design.strict = false;

/** How far recurring events are written out. Each apply moves this on. */
const YEARS_AHEAD = 10;
const MOST_REPEATS = 50_000;

/** The days that an iCalendar file's events touch, as `2027-12-24..2027-12-26`. */
export function datesInIcs(text: string, thisYear: number): string[] | Fault {
  const dates = new Set<string>();
  try {
    const parsed = ICAL.parse(text);
    const calendars = (typeof parsed[0] === "string" ? [parsed] : parsed).map(
      (data: unknown[]) => new ICAL.Component(data),
    );
    const components: ICAL.Component[] = calendars.flatMap((calendar: ICAL.Component) =>
      calendar.getAllSubcomponents("vevent"),
    );
    if (components.length === 0) return new Fault("it has no events");
    const exceptions = components.filter((component) => component.hasProperty("recurrence-id"));
    for (const component of components) {
      const uid = component.getFirstPropertyValue("uid");
      const event = new ICAL.Event(component, { exceptions: [] });
      if (component.getFirstPropertyValue("status") === "CANCELLED") continue;
      // A moved or cancelled repeat is an event of its own, which stands in for the original.
      const replaced = exceptions
        .filter((other) => other !== component && other.getFirstPropertyValue("uid") === uid)
        .map((other) => String(other.getFirstPropertyValue("recurrence-id")));
      for (const start of startsOf(event, thisYear)) {
        if (!replaced.includes(String(start))) dates.add(rangeOf(event, start));
      }
    }
  } catch (error) {
    return new Fault(messageOf(error));
  }
  return [...dates].sort();
}

function* startsOf(event: ICAL.Event, thisYear: number): Generator<ICAL.Time> {
  const name = quote(event.summary ?? "");
  if (!event.startDate) throw new Error(`the event ${name} has no start`);
  if (!event.startDate.isDate && event.startDate.zone === ICAL.Timezone.utcTimezone) {
    throw new Error(
      `the event ${name} has a time in UTC, so its date depends on the zone; make it an all-day event`,
    );
  }
  if (!event.isRecurring()) {
    if (event.endDate.year >= 1971) yield event.startDate;
    return;
  }
  const repeats = event.iterator();
  for (
    let start = repeats.next(), seen = 0;
    start && start.year <= thisYear + YEARS_AHEAD;
    start = repeats.next()
  ) {
    if (++seen > MOST_REPEATS) throw new Error(`the event ${name} repeats more than ${MOST_REPEATS} times`);
    if (start.year >= thisYear - 1) yield start;
  }
}

/** An event's end is not part of it, so one that ends at midnight does not touch that day. */
function rangeOf({ duration }: ICAL.Event, start: ICAL.Time): string {
  const end = start.clone();
  end.addDuration(duration);
  if (duration.toSeconds() > 0) end.adjust(start.isDate ? -1 : 0, 0, 0, start.isDate ? 0 : -1);
  const [first, last] = [start, end].map((time) => time.toString().slice(0, 10));
  return first === last ? String(first) : `${first}..${last}`;
}
