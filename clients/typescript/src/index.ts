export { Code } from "@connectrpc/connect";

export { ActionError, NoEffectError, type ActionOptions, type ActionResult } from "./action.js";
export { Client, type CheckOptions, type ClientOptions, type RunOptions } from "./client.js";
export { EvidencedError } from "./error.js";
export type { ActionClaim, AppendOptions, Observation, OutcomeName, Proposal, Run } from "./run.js";
export type { Transcript } from "./transcript.js";
export * as pb from "./pb.js";
