import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";

import { end, perform, type ActionOptions, type ActionResult } from "./action.js";
import type { Client } from "./client.js";
import * as pb from "./pb.js";
import { toJson, toText } from "./text.js";

/** A request's fields, without those that the method fills in. */
type Fields<Schema extends DescMessage, Filled extends string = never> = Omit<
  Exclude<MessageInitShape<Schema>, { $typeName: string }>,
  "$typeName" | "$unknown" | "runId" | Filled
>;

export type OutcomeName = Lowercase<Exclude<keyof typeof pb.Outcome, "UNSPECIFIED" | "EXHAUSTED">>;

export type Proposal = Fields<typeof pb.FinalizeRequestSchema, "outcome" | "actions"> & {
  /** The actions that the agent says succeeded. Arguments that are left out are not compared. */
  actions?: (Fields<typeof pb.ActionClaimSchema> & { arguments?: object })[];
};

export interface Observation<Value> {
  value: Value;
  /** What was attached. Show the model this, so that its quotes match. */
  text: string;
  /** The run can cite it by its id. */
  document: pb.Document;
}

/** One task given to an agent. `Client.startRun` makes one. */
export class Run {
  readonly #token: string;

  constructor(
    readonly client: Client,
    readonly id: string,
    token: string,
  ) {
    this.#token = token;
  }

  /** The credential for whatever the model can steer. It is a getter so that logging a run does not print it. */
  get token(): string {
    return this.#token;
  }

  /**
   * Wraps a tool that changes something, so that each call is recorded before it runs and when it ends.
   * A call that began and did not succeed throws `ActionError`.
   */
  action<Arguments extends object, Value>(
    name: string,
    tool: (args: Arguments) => Value,
  ): (args: Arguments, options?: ActionOptions) => Promise<ActionResult<Awaited<Value>>> {
    return (args, options = {}) => perform(this, name, tool, args, options);
  }

  /** Ends a pending action, once you know what became of it. `failed` means that it had no effect. */
  async settle(actionId: string, state: "succeeded" | "failed", result?: unknown): Promise<pb.Action> {
    return end(this, actionId, member(pb.ActionState, "state", state), result);
  }

  /** Wraps a read-only tool, so that each result is attached for the run to cite. */
  observation<Arguments extends unknown[], Value>(
    title: string,
    tool: (...args: Arguments) => Value,
  ): (...args: Arguments) => Promise<Observation<Awaited<Value>>> {
    return async (...args) => {
      const value = await tool(...args);
      const text = toText(value);
      return { value, text, document: await this.attach(title, text) };
    };
  }

  /** Freezes a text that the model was shown. */
  async attach(title: string, body: string): Promise<pb.Document> {
    return (await this.client.runs.attachDocument({ runId: this.id, title, body })).document as pb.Document;
  }

  search(query: string, options?: Fields<typeof pb.SearchRequestSchema, "query">): Promise<pb.SearchResponse> {
    return this.client.evidence.search({ ...options, runId: this.id, query });
  }

  read(documentId: string, options?: Fields<typeof pb.ReadRequestSchema, "documentId">): Promise<pb.ReadResponse> {
    return this.client.evidence.read({ ...options, runId: this.id, documentId });
  }

  /** Without an idempotency key, the same item and quantity again is a retry, and takes nothing more. */
  reserve(itemId: string, quantity: number, options?: { idempotencyKey?: string }): Promise<pb.ReserveResponse> {
    return this.client.evidence.reserve({ ...options, runId: this.id, itemId, quantity });
  }

  /** Checks a claim against what the run has read. */
  async verify(claim: MessageInitShape<typeof pb.ClaimSchema>, options?: { repair?: boolean }): Promise<pb.ClaimCheck> {
    return (await this.client.evidence.verifyClaim({ ...options, runId: this.id, claim })).check as pb.ClaimCheck;
  }

  /** Proposes an outcome. Show `conclusion.text` if it is `accepted`, or else give the model the `refusals`. */
  async finalize(outcome: OutcomeName, { actions = [], ...proposal }: Proposal = {}): Promise<pb.FinalizeResponse> {
    return this.client.evidence.finalize({
      ...proposal,
      runId: this.id,
      outcome: member(pb.Outcome, "outcome", outcome),
      actions: actions.map((claim) => ({
        tool: claim.tool,
        argumentsJson: claim.arguments === undefined ? claim.argumentsJson : toJson(claim.arguments),
      })),
    });
  }
}

/** The member of a generated enum that a lower-case word names. */
function member<Value extends number>(members: Record<string, Value | string>, field: string, word: string): Value {
  const value = members[word.toUpperCase()];
  if (typeof value !== "number") throw new TypeError(`${JSON.stringify(word)} is not a known ${field}`);
  return value;
}
