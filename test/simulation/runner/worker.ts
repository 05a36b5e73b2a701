// Runs each seed that it is sent, and answers with the result.
import "./light-platform.ts";
import { parentPort } from "node:worker_threads";
import { simulate } from "../run.ts";

parentPort.on("message", async ({ seed, tellStory }) => {
  const { breaches, tally, story, database } = await simulate(seed);
  database.close();
  parentPort.postMessage({ seed, breaches, tally, story: tellStory ? story.lines() : undefined });
});
