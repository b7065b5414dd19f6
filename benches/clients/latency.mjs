// Prints the median latency of one caller through the TypeScript client. Takes the server's URL.

import assert from "node:assert";

import { Client } from "../../clients/typescript/dist/index.js";

/** @param {() => Promise<unknown>} call */
async function medianMicros(call) {
  const times = [];
  for (let round = 0; round < 900; round++) {
    const start = performance.now();
    await call();
    times.push(performance.now() - start);
  }
  return Math.round(times.sort((left, right) => left - right)[times.length / 2] * 1000);
}

const run = await new Client({ url: process.argv[2] }).startRun({ rules: { maxSteps: 1000 } });
await run.read("item-0");
const verify = await medianMicros(async () => assert((await run.verify({ quote: "up to three days" })).supported));
const note = run.action("note", () => undefined);
console.log(`verify ${verify} µs, a recorded action ${await medianMicros(() => note({}))} µs`);
