// Makes an honest reservation and a false one, and checks a quote.
import { Client, pb } from "evidenced";

const client = new Client();

async function claimReserved(run) {
  await run.read("tripod");
  const { accepted, refusals } = await run.finalize("reserved", { itemId: "tripod", extract: true });
  return accepted ? "accepted" : refusals.map(({ reason }) => pb.RefusalReasonSchema.value[reason].name).join(", ");
}

const honest = await client.startRun();
await honest.reserve("tripod", 1);
console.log(`honest: ${await claimReserved(honest)}`);

console.log(`false: ${await claimReserved(await client.startRun())}`);

const text = "📷 The camera is due Friday.";
const { checks } = await client.evidence.verifyClaims({
  sources: [{ id: "note", text }],
  claims: [{ quote: "due Friday" }],
});
if (!checks[0].supported) throw new Error(checks[0].message);
// JavaScript indexes strings by UTF-16 code units.
const { start, end } = checks[0].citation.utf16;
console.log(`quote: ${text.slice(start, end)}`);
