import assert from "node:assert/strict";
import { createPublicKey, verify } from "node:crypto";
import { readdirSync } from "node:fs";
import { test } from "node:test";

import { Client, pb } from "evidenced";

import { erasureIncomplete, faults, relay, serve } from "./support.js";

test("pb has every proto file, and the client every service", () => {
  const generated = readdirSync(new URL("gen/evidence/v1", import.meta.resolve("evidenced")));
  const files = generated.filter((name) => name.endsWith(".js")).map((name) => name.replace("_pb.js", ""));
  const methods = Object.values(new Client()).flatMap(Object.keys);
  assert.ok(files.length > 0);
  for (const name of files) {
    const file = pb[`file_evidence_v1_${name}`];
    assert.ok(file, name);
    for (const { localName } of file.services.flatMap((service) => service.methods)) {
      assert.ok(methods.includes(localName), localName);
    }
  }
});

test("a named key opens a run with labels and an expiry", async (t) => {
  const server = await serve(t);
  const operator = new Client(server);
  const { secret } = await operator.keys.createKey({ name: "shop", role: pb.Role.HARNESS });
  const shop = new Client({ url: server.url, key: secret });
  const labels = { customer: "c-17" };
  await shop.startRun({ labels, rules: { expireAfter: { seconds: 900n } } });
  await shop.startRun();
  const { runs } = await operator.runs.listRuns({ filter: { labels } });
  const { run } = await operator.runs.getRun({ runId: runs[0].id });
  assert.deepEqual([runs.length, run.keyName, run.rules.expireAfter.seconds], [1, "shop", 900n]);
  for (const expireAfter of [900, "900s"]) await assert.rejects(shop.startRun({ rules: { expireAfter } }), /seconds: 900n/);
});

test("a seal verifies against the listed key", async (t) => {
  const client = new Client(await serve(t));
  const { conclusion } = await (await client.startRun()).finalize("abstain");
  const [header, claims, signature] = conclusion.seal.split(".");
  const { keys } = JSON.parse((await client.keys.listSigningKeys({})).jwksJson);
  const key = createPublicKey({ key: keys[0], format: "jwk" });
  assert.ok(verify(null, Buffer.from(`${header}.${claims}`), key, Buffer.from(signature, "base64url")));
});

test("what a retry cannot fix is sent once", async (t) => {
  const { url, key } = await serve(t);
  const plan = { EraseRuns: [erasureIncomplete], CreateKey: [faults.drop], RotateSigningKey: [faults.drop] };
  const front = await relay(t, url, plan);
  const client = new Client({ url: front.url, key });
  const run = await client.startRun();
  await assert.rejects(client.runs.eraseRuns({ runIds: [run.id] }), { reason: "ERROR_REASON_ERASURE_INCOMPLETE" });
  await assert.rejects(client.keys.createKey({ name: "shop", role: pb.Role.HARNESS }), { reason: undefined });
  await assert.rejects(client.keys.rotateSigningKey({}), { reason: undefined });
  await assert.rejects(new Client({ url, key }).startRun({ id: run.id }), { reason: "ERROR_REASON_RUN_ERASED" });
  for (const method of Object.keys(plan)) assert.equal(front.requests[method].length, 1, method);
});
