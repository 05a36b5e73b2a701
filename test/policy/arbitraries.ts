import * as fc from "fast-check";
import { DAY_MINUTES, dayOf, MINUTE } from "./oracle.ts";

// Each edge comes as the text for a file, and as a test on the oracle's ticks.

const NAMES = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
const between = (min, max) => fc.integer({ min, max });
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const two = (number) => String(number).padStart(2, "0");
const clock = (minute) => `${two(Math.floor(minute / 60))}:${two(minute % 60)}`;
const stamp = (wall) => new Date(wall * MINUTE).toISOString();

/** Mostly within two hours of the clock change. */
function minutes({ middle }) {
  const near = between(-12, 12).map((tens) => (middle + tens * 10) % DAY_MINUTES);
  return fc.oneof(near, near, between(0, DAY_MINUTES - 1), fc.constant(0));
}

const dayNumbers = ({ middle }) => between(-2, 2).map((offset) => Math.floor(middle / DAY_MINUTES) + offset);

const weekdays = fc.oneof(
  fc.tuple(between(0, 6), between(0, 6)).map(([first, more]) => ({
    text: `${NAMES[first]}-${NAMES[(first + more) % 7]}`,
    days: Array.from({ length: more + 1 }, (_, step) => (first + step) % 7),
  })),
  fc
    .uniqueArray(between(0, 6), { minLength: 1, maxLength: 4 })
    .map((days) => ({ text: days.map((day) => NAMES[day]).join(","), days })),
);

const on = (days, time) => (tick) =>
  tick.minute === time % DAY_MINUTES &&
  days.includes((tick.day.weekday + (time === DAY_MINUTES ? 6 : 0)) % 7);

function timed(scene) {
  const time = fc.oneof({ weight: 8, arbitrary: minutes(scene) }, fc.constant(DAY_MINUTES));
  return fc.tuple(maybe(weekdays), time, fc.boolean()).map(([set, minute, isTwelveHour]) => {
    const twelveHour = `${Math.floor(minute / 60) % 12 || 12}:${two(minute % 60)} ${minute < 720 ? "am" : "PM"}`;
    const text = `${set?.text ?? ""} ${isTwelveHour && minute < DAY_MINUTES ? twelveHour : clock(minute)}`;
    return { text, matches: on(set?.days ?? [0, 1, 2, 3, 4, 5, 6], minute) };
  });
}

function crons(scene) {
  const times = fc.tuple(minutes(scene), between(0, 5)).map(([time, form]) => {
    const [hour, minute] = [Math.floor(time / 60), time % 60];
    const forms = [
      [`*/20 ${hour}`, (at) => at % 20 === 0 && Math.floor(at / 60) === hour],
      [`${minute} */3`, (at) => at % 180 === minute],
      [`${minute} ${hour},12`, (at) => at === time || at === 720 + minute],
    ];
    return forms[form] ?? [`${minute} ${hour}`, (at) => at === time];
  });
  const dates = dayNumbers(scene).chain((number) => {
    const { weekday, date, month } = dayOf(number);
    const week = Math.min(4, Math.ceil(date / 7));
    return fc.constantFrom(
      ["* * *", () => true],
      ["* * 1-5", (day) => day.weekday >= 1 && day.weekday <= 5],
      ["* * 5-7", (day) => day.weekday >= 5 || day.weekday === 0],
      [`* * ${weekday || 7}`, (day) => day.weekday === weekday],
      [`* * ${NAMES[weekday]}#${week}`, (day) => day.weekday === weekday && Math.ceil(day.date / 7) === week],
      ["L * *", (day) => day.isLast],
      [`* * ${weekday}L`, (day) => day.weekday === weekday && dayOf(day.number + 7).month !== day.month],
      [`${Math.min(date, 28)} * *`, (day) => day.date === Math.min(date, 28)],
      [`${date} * Wed`, (day) => day.date === date || day.weekday === 3],
      [`1-31/2 * *`, (day) => day.date % 2 === 1],
      [
        `* ${month},${(month % 12) + 1},${((month + 10) % 12) + 1} *`,
        (day) => (day.month - month + 13) % 12 <= 2,
      ],
    );
  });
  return fc.tuple(times, dates).map(([[time, isTime], [date, isDate]]) => ({
    text: `${time} ${date}`,
    matches: (tick) => isTime(tick.minute) && isDate(tick.day),
  }));
}

const wholeDays = (time) => weekdays.map(({ text, days }) => ({ text, matches: on(days, time) }));

function dated(scene, timeOfWholeDay) {
  const local = fc.tuple(dayNumbers(scene), maybe(minutes(scene))).map(([day, minute]) => {
    const wall = day * DAY_MINUTES + (minute ?? timeOfWholeDay);
    const text = `${stamp(day * DAY_MINUTES).slice(0, 10)} ${minute === undefined ? "" : clock(minute)}`;
    return { text, matches: (tick) => tick.wall === wall };
  });
  // Only where a clock does not repeat itself does every minute have a tick.
  const instant = between(0, 1_000).map((back) => {
    const { index, wall } = scene.ticks.find((tick) => tick.index >= scene.end - back * 7);
    const at = scene.at(index) / MINUTE;
    const text = back % 2 ? stamp(at) : `${stamp(at - 210).slice(0, 16)}-03:30`;
    return { text, matches: (tick) => tick.wall === wall };
  });
  return fc.oneof(local, local, instant);
}

/** `keys` go in the file, `calendar` holds the dates that they except, and `window` is for the oracle. */
export function windows(scene) {
  const from = fc.oneof(timed(scene), crons(scene), wholeDays(0));
  const to = fc.oneof(timed(scene), crons(scene), wholeDays(DAY_MINUTES));
  const [start, end] = [dated(scene, 0), dated(scene, DAY_MINUTES)];
  const length = fc.oneof(between(1, 200), between(200, 3_000));
  const extras = {
    expire: fc.oneof(fc.constant(undefined), maybe(end)),
    except: maybe(fc.array(dayNumbers(scene), { maxLength: 3 })),
  };
  const allDay = weekdays.map(({ text, days }) => ({
    from: { text, matches: on(days, 0) },
    to: { matches: (tick) => tick.minute === 0 },
  }));
  const ranked = (rank, arbitrary) => arbitrary.map((parts) => describe(rank, parts));
  return fc.oneof(
    { weight: 5, arbitrary: ranked(1, fc.record({ from, to, ...extras })) },
    { weight: 2, arbitrary: ranked(1, fc.record({ from, length, except: extras.except })) },
    ranked(
      1,
      fc.tuple(allDay, fc.record(extras)).map(([edges, more]) => ({ ...edges, ...more })),
    ),
    ranked(2, fc.record({ from: start, to: maybe(end) })),
    ranked(2, fc.oneof(fc.record({ from: start, length }), fc.record({ to: end }))),
  );
}

function describe(rank, { from, to, length, expire, except }) {
  return {
    rank,
    keys: { from: from?.text, to: to?.text, expire: length ? `${length}m` : expire?.text },
    calendar: except?.map((day) => stamp(day * DAY_MINUTES).slice(0, 10)),
    window: { from: from?.matches, to: to?.matches, length, expire: expire?.matches, except },
  };
}

export const ALWAYS = { rank: 0, keys: {}, window: {} };
export const leads = maybe(fc.oneof(between(1, 90), between(90, 1_800)));

const counts = between(0, 12);
const anyDef = fc.oneof(counts, fc.constantFrom("+1", "+3", "-1", "-4", "50%", "110%", "150%"));

/** A pool's rules, with something to start from and a `max` at all times. Those with a name are ondemand. */
export function ruleSets(scene) {
  const rule = (slots, def, window, more = {}) =>
    fc
      .tuple(fc.record({ slot: fc.constantFrom(...slots), def, ...more }), window)
      .map(([head, timing]) => ({ ...head, ...timing }));
  const always = fc.constant(ALWAYS);
  const window = windows(scene);
  const further = fc.oneof(
    { weight: 5, arbitrary: rule(["up", "down"], anyDef, window, { lead: leads }) },
    { weight: 2, arbitrary: rule(["default", "min", "fallback"], counts, window, { lead: leads }) },
    rule(["max"], counts, window),
    rule(["up", "down"], anyDef, always),
  );
  return fc
    .tuple(
      rule(["default", "default", "fallback", "min"], between(0, 6), always),
      rule(["max"], between(6, 20), always),
      rule(["up", "down"], anyDef, always, { name: fc.constant("launch") }),
      fc.array(further, { minLength: 1, maxLength: 4 }),
      rule(["default"], counts, window),
    )
    .map((parts) => parts.flat());
}

export function requestSets({ first, end }) {
  const what = fc.oneof(
    fc.record({ def: anyDef }),
    fc.record({ def: anyDef }),
    fc.constant({ name: "launch" }),
  );
  const request = fc
    .tuple(what, between(first, end), between(1, 3_000))
    .map(([asked, from, length]) => ({ ...asked, from, until: from + length }));
  return fc.array(request, { maxLength: 4 });
}
