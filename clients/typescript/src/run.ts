import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import type { CallOptions } from "@connectrpc/connect";
import { v7 as uuid } from "uuid";

import { isTooLarge, sendFitting } from "./abridge.js";
import { end, perform, type ActionOptions, type ActionResult } from "./action.js";
import type { Client } from "./client.js";
import type { EvidencedError } from "./error.js";
import * as pb from "./pb.js";
import { toJson, toText } from "./text.js";
import { transcriptJson, type Transcript } from "./transcript.js";

/** A request's fields, without those that the method fills in. */
type Fields<Schema extends DescMessage, Filled extends string = never> = Omit<
  Exclude<MessageInitShape<Schema>, { $typeName: string }>,
  "$typeName" | "$unknown" | "runId" | Filled
>;

export type OutcomeName = Lowercase<Exclude<keyof typeof pb.Outcome, "UNSPECIFIED" | "EXHAUSTED">>;

/** Says that a tool succeeded. Members that are left out are neither compared nor shown in the conclusion's text. */
export type ActionClaim = Fields<typeof pb.ActionClaimSchema, "replaces"> & {
  arguments?: object;
  result?: object;
  /** The failed actions, or their ids, that this one tried again with corrected arguments. */
  replaces?: (pb.Action | string)[];
};

export type Proposal = Fields<typeof pb.FinalizeRequestSchema, "outcome" | "actions"> & { actions?: ActionClaim[] };

export interface AppendOptions {
  /** The tools that the model was offered, in place of the request's own. */
  tools?: readonly object[];
  /** Give each call a key of its own if it holds only new messages, which may equal earlier ones. */
  idempotencyKey?: string;
}

export interface Observation<Value> {
  value: Value;
  /** Show the model this, so that its quotes match. It is abridged if only that could be attached. */
  text: string;
  /** The run can cite it by its id. Undefined if a limit on attachments refused it. */
  document?: pb.Document;
  /** Why there is no `document`. */
  refusal?: EvidencedError;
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

  /** With the key, a call would open this run anew, without its rules, if a restore had removed it. */
  get #asAgent(): CallOptions {
    return { headers: { authorization: `Bearer ${this.#token}` } };
  }

  /**
   * Wraps a tool that changes something, so that each call is recorded before it runs and when it ends.
   * When the tool returns, the server decides from its value how it ended. When it throws, so does the call, with
   * `ActionError`.
   */
  action<Arguments extends object, Value>(
    name: string,
    tool: (args: Arguments) => Value,
  ): (args: Arguments, options?: ActionOptions) => Promise<ActionResult<Awaited<Value>>> {
    return (args, options = {}) => perform(this, name, tool, args, options);
  }

  /**
   * Ends a pending action, once you know what became of it. `failed` means that it had no effect.
   * With an undefined state, the server decides from `result`.
   */
  async settle(actionId: string, state: "succeeded" | "failed" | undefined, result?: unknown): Promise<pb.Action> {
    const known = state === undefined ? pb.ActionState.UNSPECIFIED : member(pb.ActionState, "state", state);
    return end(this, actionId, known, result);
  }

  /** The actions that may or may not have taken effect. */
  pending(): Promise<pb.Action[]> {
    return this.#actions(pb.ActionState.PENDING);
  }

  /** The actions of all turns that failed or were refused, oldest first. A claim's `replaces` takes them. */
  failed(): Promise<pb.Action[]> {
    return this.#actions(pb.ActionState.FAILED);
  }

  async #actions(state: pb.ActionState): Promise<pb.Action[]> {
    const found = new Map<string, pb.Action>();
    let pageToken = "";
    do {
      const page = await this.client.runs.getRun({ runId: this.id, pageSize: 1000, pageToken });
      for (const { kind } of page.events) {
        if (kind.case !== "action") continue;
        if (kind.value.state === state) found.set(kind.value.id, kind.value);
        else found.delete(kind.value.id);
      }
      pageToken = page.nextPageToken;
    } while (pageToken !== "");
    return [...found.values()];
  }

  /** Wraps a read-only tool, so that each result is attached for the run to cite. */
  observation<Arguments extends unknown[], Value>(
    title: string,
    tool: (...args: Arguments) => Value,
  ): (...args: Arguments) => Promise<Observation<Awaited<Value>>> {
    return async (...args) => {
      const value = await tool(...args);
      const whole = toText(value);
      try {
        return await sendFitting(async (text) => ({ value, text, document: await this.attach(title, text) }), whole);
      } catch (refusal) {
        if (!isTooLarge(refusal)) throw refusal;
        return { value, text: whole, refusal };
      }
    };
  }

  /** Freezes a text that the model was shown. */
  async attach(title: string, body: string): Promise<pb.Document> {
    return (await this.client.runs.attachDocument({ runId: this.id, title, body })).document as pb.Document;
  }

  /**
   * Records a conversation's prompts, calls and results, and returns how many events that added. What the run has
   * already is passed over, so a growing conversation can be sent whole.
   */
  async append(transcript: Transcript, { tools, idempotencyKey }: AppendOptions = {}): Promise<number> {
    const request = { runId: this.id, transcriptJson: transcriptJson(transcript, tools), idempotencyKey };
    return (await this.client.runs.appendMessages(request)).appended;
  }

  search(query: string, options?: Fields<typeof pb.SearchRequestSchema, "query">): Promise<pb.SearchResponse> {
    return this.client.evidence.search({ ...options, runId: this.id, query }, this.#asAgent);
  }

  read(documentId: string, options?: Fields<typeof pb.ReadRequestSchema, "documentId">): Promise<pb.ReadResponse> {
    return this.client.evidence.read({ ...options, runId: this.id, documentId }, this.#asAgent);
  }

  /** Without an idempotency key, the same item and quantity is a retry until its receipt is released. */
  reserve(itemId: string, quantity: number, options?: { idempotencyKey?: string }): Promise<pb.ReserveResponse> {
    return this.client.evidence.reserve({ ...options, runId: this.id, itemId, quantity }, this.#asAgent);
  }

  /** Checks a claim against what the run has read. */
  async verify(claim: MessageInitShape<typeof pb.ClaimSchema>, options?: { repair?: boolean }): Promise<pb.ClaimCheck> {
    const { check } = await this.client.evidence.verifyClaim({ ...options, runId: this.id, claim }, this.#asAgent);
    return check as pb.ClaimCheck;
  }

  /**
   * Proposes an outcome. Show `conclusion.text` if it is `accepted`, or else give the model the `refusals`.
   * An accepted proposal with `keepOpen` ends the turn and renews the budget. Unless you give an `idempotencyKey`,
   * each call has a new one, which its retries share.
   */
  async finalize(outcome: OutcomeName, proposal: Proposal = {}): Promise<pb.FinalizeResponse> {
    const { actions = [], idempotencyKey = "", ...rest } = proposal;
    return this.client.evidence.finalize({
      ...rest,
      runId: this.id,
      outcome: member(pb.Outcome, "outcome", outcome),
      actions: actions.map(toMessage),
      idempotencyKey: idempotencyKey || uuid(),
    });
  }

  /**
   * Proposes the agent's own words, which are checked against the record. If they are `accepted`, the turn ends, and
   * the run stays open unless `keepOpen` is false.
   */
  reply(
    text: string,
    { keepOpen = true, idempotencyKey }: Pick<Proposal, "keepOpen" | "idempotencyKey"> = {},
  ): Promise<pb.FinalizeResponse> {
    return this.finalize("replied", { reply: text, keepOpen, idempotencyKey });
  }
}

function toMessage(claim: ActionClaim): MessageInitShape<typeof pb.ActionClaimSchema> {
  return {
    tool: claim.tool,
    argumentsJson: claim.arguments === undefined ? claim.argumentsJson : toJson(claim.arguments),
    resultJson: claim.result === undefined ? claim.resultJson : toJson(claim.result),
    replaces: claim.replaces?.map((failed) => (typeof failed === "string" ? failed : failed.id)),
  };
}

/** The member of a generated enum that a lower-case word names. */
function member<Value extends number>(members: Record<string, Value | string>, field: string, word: string): Value {
  const value = members[word.toUpperCase()];
  if (typeof value !== "number") throw new TypeError(`${JSON.stringify(word)} is not a known ${field}`);
  return value;
}
