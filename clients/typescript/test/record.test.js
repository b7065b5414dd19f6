import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, pb } from "evidenced";

import { faults, relay, serve } from "./support.js";

const LARGE = "x".repeat(17 << 20);

const start = async (t, rules) => new Client(await serve(t)).startRun({ rules });
const mcp = (text, isError) => ({ content: [{ type: "text", text }], isError });

test("the server decides how a tool ended, and the caller gets its value", async (t) => {
  const run = await start(t);
  for (const [name, result, state] of [
    ["plain", { success: true, error: null }, "SUCCEEDED"],
    ["success false", { success: false }, "FAILED"],
    ["a returned error", new Error("no such order"), "FAILED"],
    ["an error as a member", { error: new Error("no such order") }, "FAILED"],
    ["mcp", mcp("Sent.", false), "SUCCEEDED"],
    ["mcp error", mcp("No such order.", true), "FAILED"],
    ["time-out", { error: "the request timed out" }, "PENDING"],
    ["beside what JSON cannot hold", { success: false, id: 1n, rate: NaN }, "FAILED"],
    ["large", { log: LARGE, success: true }, "SUCCEEDED"],
    ["large failure", { log: LARGE + LARGE, success: false, more: "y" }, "FAILED"],
    ["large list", JSON.stringify({ rows: Array(18_000).fill({ cell: "x".repeat(999) }), ok: false }), "FAILED"],
    ["large mcp error", mcp(LARGE, true), "FAILED"],
    ["large error line", `Error: no such order\n${LARGE}`, "FAILED"],
    ["large time-out", { log: LARGE, error: "the request timed out" }, "PENDING"],
  ]) {
    const { value, action } = await run.action(name, () => result)({});
    assert.ok(value === result, name);
    assert.equal(pb.ActionState[action.state], state, name);
  }
  const pending = await run.pending();
  assert.deepEqual(pending.map(({ tool }) => tool), ["time-out", "large time-out"]);
});

test("a corrected retry replaces the failure, and a claim is held to the result", async (t) => {
  const run = await start(t);
  const refund = run.action("refund", ({ order }) => (order === 7 ? { refunded: 80 } : { error: "no such order" }));
  const { action } = await refund({ order: 77 });
  await refund({ order: 7 });
  const done = (claim) => run.finalize("done", { actions: [{ tool: "refund", ...claim }] });
  assert.equal((await done({})).accepted, false);
  assert.equal((await done({ result: { refunded: 120 }, replaces: [action.id] })).accepted, false);
  assert.match((await done({ result: { refunded: 80 }, replaces: [action] })).conclusion.text, /no such order/);
});

test("arguments that are too large leave a failure", async (t) => {
  const run = await start(t);
  const tool = t.mock.fn();
  for (const content of ["x".repeat(2 << 20), LARGE + LARGE, `x${"📷".repeat(9 << 20)}`]) {
    await assert.rejects(run.action("write", tool)({ content }), { reason: "ERROR_REASON_LIMIT_EXCEEDED" });
  }
  assert.equal(tool.mock.callCount(), 0);
  assert.deepEqual((await run.failed()).map(({ refused }) => refused), [true, true, true]);
});

test("an observation keeps its value past every limit", async (t) => {
  const run = await start(t);
  const page = `Rain at dawn. ${LARGE} Sun at noon.`;
  const large = await run.observation("weather", () => page)();
  assert.ok(large.value === page);
  assert.equal(Number(large.document.sizeBytes), large.text.length);
  assert.equal((await run.verify({ quote: "Sun at noon" })).supported, true);

  await Promise.all(Array.from({ length: 999 }, (_, number) => run.attach("page", String(number))));
  const { value, document, refusal } = await run.observation("weather", () => "Snow.")();
  assert.deepEqual([value, document, refusal.reason], ["Snow.", undefined, "ERROR_REASON_LIMIT_EXCEEDED"]);
});

test("each finalize is a turn, unless it is a retry or its key was used", async (t) => {
  const { url, key } = await serve(t);
  const front = await relay(t, url, { Finalize: [faults.drop] });
  const run = await new Client({ url: front.url, key }).startRun();
  const flags = async (outcome, proposal) => {
    const { accepted, replayed, closed } = await run.finalize(outcome, proposal);
    return [accepted, replayed, closed];
  };
  await run.action("refund", () => {})({});
  const done = { actions: [{ tool: "refund" }], keepOpen: true };
  assert.deepEqual(await flags("done", done), [true, true, false]);
  assert.deepEqual(await flags("done", done), [false, false, false]);
  assert.deepEqual(await flags("abstain", { idempotencyKey: "last" }), [true, false, true]);
  assert.deepEqual(await flags("abstain", { idempotencyKey: "last" }), [true, true, true]);
});

test("finalize renews the budget", async (t) => {
  const run = await start(t, { maxSteps: 2 });
  for (let turn = 0; turn < 5; turn++) {
    await run.search("tripod");
    assert.equal((await run.finalize("abstain", { keepOpen: true })).closed, false);
  }
});

test("a run that the server has lost is not opened without its rules", async (t) => {
  const run = await start(t, { documents: { only: ["public/"] } });
  // Another database with the same key stands for one that was restored from before the run.
  const restored = new Client(await serve(t));
  const moved = new run.constructor(restored, run.id, run.token);
  for (const call of [() => moved.search("tripod"), () => moved.read("tripod"), () => moved.reserve("tripod", 1)]) {
    await assert.rejects(call, { reason: /UNKNOWN_RUN|BAD_CREDENTIAL/ });
  }
  assert.deepEqual((await restored.runs.listRuns({})).runs, []);
});
