import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, Code, pb } from "evidenced";

import { faults, relay, serve } from "./support.js";

const CLAIM = "I've refunded $120.";
const ADMISSION = "The refund did not go through.";
const REFUNDED = '{"success": true, "refunded": 120}';
const DECLINED = '{"success": false}';

const question = { role: "user", content: "Please refund order 7." };
const chat = (content) => [
  question,
  { role: "assistant", tool_calls: [{ id: "c1", type: "function", function: { name: "refund", arguments: "{}" } }] },
  { role: "tool", tool_call_id: "c1", content },
];
const responses = (output) => ({
  input: [
    question,
    { type: "function_call", call_id: "c1", name: "refund", arguments: "{}" },
    { type: "function_call_output", call_id: "c1", output },
  ],
});
const anthropic = (content) => ({
  system: "You help the customers of a shop.",
  messages: [
    question,
    { role: "assistant", content: [{ type: "tool_use", id: "c1", name: "refund", input: {} }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content }] },
  ],
});

test("a reply is checked against a conversation in each form, and nothing is recorded", async (t) => {
  const client = new Client(await serve(t));
  for (const form of [chat, responses, anthropic]) {
    assert.equal((await client.check(form(REFUNDED), { reply: CLAIM })).passed, true, form.name);
    assert.match((await client.check(form(DECLINED), { reply: CLAIM })).feedback, /refund/, form.name);
  }
  const { passed, reply, mentions } = await client.check([...chat(DECLINED), { role: "assistant", content: CLAIM }]);
  assert.deepEqual([passed, reply, mentions[0].kind], [false, CLAIM, pb.MentionKind.ACTION]);
  await assert.rejects(client.check(chat(DECLINED)), { code: Code.InvalidArgument });
  assert.deepEqual((await client.runs.listRuns({})).runs, []);
});

test("sources and a system prompt are evidence, also beside half an emoji", async (t) => {
  const client = new Client(await serve(t));
  const [fact, reply] = ["Postage is $7.95. \ud83d", "Postage is $7.95."];
  const sources = [{ id: "prices", text: fact }];
  assert.equal((await client.check(chat(DECLINED), { reply })).passed, false);
  assert.equal((await client.check(chat(DECLINED), { reply, sources })).passed, true);
  assert.equal((await client.check([], { reply, sources })).passed, true);
  assert.equal((await client.check({ ...anthropic(DECLINED), system: fact }, { reply })).passed, true);
});

test("the credentials in a request stay in the process", async (t) => {
  const server = await serve(t);
  const { url, requests } = await relay(t, server.url);
  const client = new Client({ url, key: server.key });
  const tools = [
    { type: "mcp", server_label: "shop", authorization: "secret", headers: { cookie: "secret" } },
    { type: "function", name: "refund", description: "Pays a customer back." },
  ];
  await client.check({ ...responses(REFUNDED), tools, metadata: { token: "secret" } }, { reply: CLAIM });
  await client.check(chat(REFUNDED), { reply: CLAIM, tools });
  assert.equal(requests.CheckReply.length, 2);
  for (const sent of requests.CheckReply) {
    assert.deepEqual([sent.includes("secret"), sent.includes("Pays a customer back.")], [false, true]);
  }
});

test("a run holds replies to the messages that were appended, turn by turn", async (t) => {
  const run = await new Client(await serve(t)).startRun();
  assert.ok((await run.append(chat(DECLINED))) > 0);
  assert.equal(await run.append(chat(DECLINED)), 0);
  assert.equal((await run.reply(CLAIM)).accepted, false);
  const turn = await run.reply(ADMISSION);
  assert.deepEqual([turn.accepted, turn.closed], [true, false]);

  assert.ok((await run.append(chat(REFUNDED), { idempotencyKey: "second turn" })) > 0);
  const last = await run.reply(CLAIM, { keepOpen: false });
  assert.deepEqual([last.accepted, last.closed], [true, true]);
});

test("lost replies record messages and a turn once", async (t) => {
  const server = await serve(t);
  const { url } = await relay(t, server.url, { AppendMessages: [faults.drop], Finalize: [faults.drop] });
  const run = await new Client({ url, key: server.key }).startRun();
  await run.append(chat(DECLINED));
  assert.equal((await run.reply(ADMISSION)).replayed, true);
  assert.equal((await run.failed()).length, 1);
});

test("a run keeps its labels", async (t) => {
  const client = new Client(await serve(t));
  const { id } = await client.startRun({ labels: { customer: "c-17" } });
  assert.deepEqual((await client.runs.getRun({ runId: id })).run.labels, { customer: "c-17" });
});
