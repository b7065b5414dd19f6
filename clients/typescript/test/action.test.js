import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Client, NoEffectError, pb } from "evidenced";

import { faults, relay, serve } from "./support.js";

async function start(t, { plan, rules, ...options } = {}) {
  const server = await serve(t);
  const { url, requests } = plan ? await relay(t, server.url, plan) : server;
  return { run: await new Client({ url, key: server.key, ...options }).startRun({ rules }), requests };
}

async function recorded(run) {
  const { conclusion } = await run.finalize("abstain", { keepOpen: true });
  return conclusion.actions.map(({ state }) => pb.ActionState[state]);
}

const thrower = (error) => () => {
  throw error;
};

test("two calls run a tool twice, and a claim is held to their arguments", async (t) => {
  const { run } = await start(t);
  const tool = t.mock.fn(() => ({ id: 1 }));
  const pay = run.action("pay", tool);
  const { value, action } = await pay({ order: 7 });
  await pay({ order: 7 });
  assert.deepEqual([value, action.result, tool.mock.callCount()], [{ id: 1 }, '{"id":1}', 2]);
  const claim = (order) => run.finalize("done", { actions: [{ tool: "pay", arguments: { order } }] });
  assert.equal((await claim(8)).accepted, false);
  assert.equal((await claim(7)).accepted, true);
});

test("a key that was used does not run the tool again, however it ended", async (t) => {
  const { run } = await start(t);
  const tool = t.mock.fn();
  const call = (body, idempotencyKey) => run.action("pay", body)({}, { idempotencyKey });
  await call(() => "paid", "succeeded");
  await assert.rejects(call(thrower(new NoEffectError("declined")), "failed"));
  await assert.rejects(call(thrower(new Error("lost")), "pending"));

  const { replayed, action } = await call(tool, "succeeded");
  assert.deepEqual([replayed, action.result], [true, "paid"]);
  await assert.rejects(call(tool, "failed"), { pending: false, message: /declined/ });
  await assert.rejects(call(tool, "pending"), { pending: true });
  assert.equal(tool.mock.callCount(), 0);
  assert.deepEqual(await recorded(run), ["SUCCEEDED", "FAILED", "PENDING"]);
});

test("a time-out leaves the action pending until it is settled", async (t) => {
  const { run } = await start(t);
  const pay = run.action("pay", () => sleep(60_000, undefined, { signal: AbortSignal.timeout(1) }));
  const error = await pay({}).catch((thrown) => thrown);
  assert.deepEqual([error.pending, error.cause.name], [true, "AbortError"]);
  assert.equal((await run.finalize("failed")).accepted, false);
  await run.settle(error.action.id, "succeeded");
  assert.equal((await run.finalize("done", { actions: [{ tool: "pay" }] })).accepted, true);
});

test("an inner tool's clean failure says nothing about the tool around it", async (t) => {
  const { run } = await start(t);
  const book = run.action("book", thrower(new NoEffectError("full")));
  await assert.rejects(run.action("rebook", book)({}), { pending: true });
  assert.deepEqual(await recorded(run), ["PENDING", "FAILED"]);
});

test("no result loses its receipt", async (t) => {
  const { run } = await start(t);
  const cycle = { name: "loop" };
  cycle.self = cycle;
  for (const [result, text] of [
    [cycle, /loop/],
    [2n ** 64n, /18446744073709551616/],
    [new Map([["seat", "4A"]]), /4A/],
    [{ toJSON: thrower(new Error("no")) }, /toJSON/],
    ["half \ud83d", /half/],
    [undefined, /^$/],
    ["x".repeat(17 << 20), /^x+$/],
    ["x".repeat(33 << 20), /^x+$/],
  ]) {
    const { value, action } = await run.action("fetch", () => result)({});
    assert.ok(value === result);
    assert.equal(action.state, pb.ActionState.SUCCEEDED);
    assert.match(action.result, text);
  }
});

test("a tool does not run if it is denied, or its arguments cannot be recorded", async (t) => {
  const { run } = await start(t, { rules: { tools: { only: ["pay"] } } });
  const tool = t.mock.fn();
  await assert.rejects(run.action("delete", tool)({}), { reason: "ERROR_REASON_TOOL_DENIED" });
  await assert.rejects(run.action("pay", tool)({ amount: NaN }), /"amount"/);
  assert.equal(tool.mock.callCount(), 0);
});

for (const [name, fault] of Object.entries(faults)) {
  test(`lost replies (${name}) still mean one run and one call of the tool`, async (t) => {
    const plan = { StartRun: [fault], BeginAction: [fault], EndAction: [fault] };
    const { run, requests } = await start(t, { plan, timeoutMs: name === "stall" ? 500 : undefined });
    const tool = t.mock.fn();
    assert.equal((await run.action("pay", tool)({})).replayed, false);
    assert.equal(tool.mock.callCount(), 1);
    for (const method of Object.keys(plan)) assert.deepEqual(requests[method][1], requests[method][0]);
    assert.deepEqual(await recorded(run), ["SUCCEEDED"]);
    assert.equal((await run.client.runs.listRuns({})).runs.length, 1);
  });
}

test("a lost reply under the caller's key still runs the tool once", async (t) => {
  const { run } = await start(t, { plan: { BeginAction: [faults.drop] } });
  const tool = t.mock.fn();
  await run.action("pay", tool)({}, { idempotencyKey: "pay-7" });
  assert.equal(tool.mock.callCount(), 1);
});

test("retries are bounded, and the tool's value outlives them", async (t) => {
  const { run, requests } = await start(t, { plan: { EndAction: Array(9).fill(faults.drop) }, retries: 2 });
  await assert.rejects(run.action("pay", () => "paid")({}), { pending: true, returned: { value: "paid" } });
  assert.equal(requests.EndAction.length, 3);
});

test("an abort before the tool starts leaves nothing pending", async (t) => {
  const controller = new AbortController();
  const abortAndDrop = (stream) => {
    controller.abort(new Error("the user left"));
    faults.drop(stream);
  };
  const { run } = await start(t, { plan: { BeginAction: [abortAndDrop] } });
  const tool = t.mock.fn();
  const pay = () => run.action("pay", tool)({}, { signal: controller.signal });
  await assert.rejects(pay(), { message: "the user left" });
  // A signal that is aborted already records nothing.
  await assert.rejects(pay(), { message: "the user left" });
  assert.equal(tool.mock.callCount(), 0);
  assert.deepEqual(await recorded(run), ["FAILED"]);
});
