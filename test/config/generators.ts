import * as fc from "fast-check";

const seed = Number(process.env.SEED ?? 1);
export const scaled = (runs) => ({ seed, numRuns: (runs * Number(process.env.RUNS ?? 20)) / 20 });

const PIECES = [
  ..." \t*,-/#:.|=+%@?LWTZ",
  ..."0 1 5 24 31 99999999999 Mon sun am h d P name 2027-02-28".split(" "),
];
export const soup = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(""));
