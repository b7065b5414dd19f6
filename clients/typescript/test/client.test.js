import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";

import { Client, Code } from "evidenced";

import { faults, relay, serve } from "./support.js";

test("the README's first example runs, and exits by itself", async (t) => {
  const { url, key } = await serve(t);
  const readme = new URL("../README.md", import.meta.resolve("evidenced"));
  const [, input] = /```js\n(.*?)```/s.exec(readFileSync(readme, "utf8"));
  const env = { EVIDENCED_URL: url, EVIDENCED_KEY: key };
  const output = execFileSync(process.execPath, ["--input-type=module"], { input, env, timeout: 25_000 });
  assert.match(output.toString(), /^false\n.*"refund" succeeded/s);
});

test("a read-only tool's result can be cited", async (t) => {
  const run = await new Client(await serve(t)).startRun();
  const { text, document } = await run.observation("weather", async (city) => ({ city, sky: "light rain" }))("Oslo");
  assert.equal(text, '{"city":"Oslo","sky":"light rain"}');
  assert.equal((await run.verify({ quote: "heavy snow" })).supported, false);
  const claims = [{ documentId: document.id, quote: "light rain" }];
  assert.equal((await run.finalize("answered", { claims })).accepted, true);
});

test("a reservation whose reply is lost takes stock once", async (t) => {
  const { url, key } = await serve(t);
  const front = await relay(t, url, { Reserve: [faults.drop] });
  const run = await new Client({ url: front.url, key }).startRun();
  const [{ document }] = (await run.search("aluminium tripod")).hits;
  const before = (await run.read(document.id)).stock.available;
  assert.equal((await run.reserve(document.id, 2)).replayed, true);
  assert.equal((await run.read(document.id)).stock.available, before - 2);
});

test("errors name their cause", async (t) => {
  const { url, key } = await serve(t);
  await assert.rejects(new Client({ url, key: "wrong" }).startRun(), { reason: "ERROR_REASON_BAD_CREDENTIAL" });
  const run = await new Client({ url, key }).startRun();
  await assert.rejects(run.read("nothing"), { code: Code.NotFound, reason: "ERROR_REASON_UNKNOWN_DOCUMENT" });
  await assert.rejects(run.reserve("tripod", -1), { code: Code.InvalidArgument, message: /quantity/ });
  await assert.rejects(run.finalize("finished"), /"finished" is not a known outcome/);
  assert.equal((await run.client.runs.getRun({ runId: run.id })).run.steps, 1);
  assert.throws(() => new Client({ url: "127.0.0.1:8870" }), /http:\/\//);
  assert.throws(() => new Client({ url, ca: "" }), /https:\/\//);
});

test("an aborted call, or a StartRun without an id, is not sent again", async (t) => {
  const { url, key } = await serve(t);
  const abort = new AbortController();
  const front = await relay(t, url, { StartRun: [faults.drop], ListRuns: [() => abort.abort()] });
  const { runs } = new Client({ url: front.url, key });
  await assert.rejects(runs.startRun({}), { name: "EvidencedError" });
  await assert.rejects(runs.listRuns({}, { signal: abort.signal }), { code: Code.Canceled });
  assert.deepEqual([front.requests.StartRun.length, front.requests.ListRuns.length], [1, 1]);
});

test("--no-auth needs no key, and a token is still held to its run", async (t) => {
  const { url } = await serve(t, "--no-auth");
  const run = await new Client({ url, key: "" }).startRun();
  assert.ok(!inspect(run).includes(run.token));
  await assert.rejects(new Client({ url, key: run.token }).startRun(), { reason: "ERROR_REASON_OUT_OF_BOUNDS" });
});

test("https trusts the given CA, and no stranger", async (t) => {
  const { url, key, folder } = await serve(t);
  const request = "req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", request.split(" "), { cwd: folder, stdio: "pipe" });
  const tls = { key: readFileSync(join(folder, "key")), cert: readFileSync(join(folder, "cert")) };
  const front = await relay(t, url, {}, tls);
  assert.equal((await new Client({ url: front.url, key, ca: tls.cert }).startRun({ id: "secure" })).id, "secure");
  await assert.rejects(new Client({ url: front.url, key, retries: 0 }).startRun(), /self-signed/);
});
