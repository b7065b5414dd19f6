import { v7 as uuid } from "uuid";

import { sendFitting } from "./abridge.js";
import { ActionState, type Action } from "./pb.js";
import type { Run } from "./run.js";
import { toJson, toText } from "./text.js";

const MAX_ARGUMENTS_BYTES = 1 << 20;

/** Throw this from a tool that is known to have changed nothing. No other error is recorded as a failure. */
export class NoEffectError extends Error {
  override readonly name = "NoEffectError";
}

/**
 * An action is not on record as succeeded. This is never a `NoEffectError`: one that passed through an enclosing
 * tool would vouch for that tool too.
 */
export class ActionError extends Error {
  override readonly name = "ActionError";
  /** It may have taken effect. Find out, then call `run.settle`. */
  readonly pending: boolean;

  constructor(
    readonly action: Action,
    detail: string,
    cause?: unknown,
    /** Set when the tool returned, and only the recording of that failed. */
    readonly returned?: { value: unknown },
  ) {
    const pending = action.state === ActionState.PENDING;
    super(`${JSON.stringify(action.tool)} ${pending ? "is unconfirmed" : "failed"}: ${detail}`, { cause });
    this.pending = pending;
  }
}

export interface ActionOptions {
  /** Names one attempt that is meant to run, from your own state. Default: every call is a new attempt. */
  idempotencyKey?: string;
  /** If it aborts before the tool starts, the tool does not run, and the call throws the signal's reason. */
  signal?: AbortSignal;
}

/**
 * A tool that returned now, with the server's verdict in `action.state`, or one that succeeded earlier.
 * A replay has no value: see `action.result` and `resultDocumentId`.
 */
export type ActionResult<Value> =
  | { replayed: false; action: Action; value: Value }
  | { replayed: true; action: Action; value?: undefined };

export async function perform<Arguments extends object, Value>(
  run: Run,
  name: string,
  tool: (args: Arguments) => Value,
  args: Arguments,
  { idempotencyKey, signal }: ActionOptions,
): Promise<ActionResult<Awaited<Value>>> {
  signal?.throwIfAborted();
  const attemptId = uuid();
  // The signal does not cut this call short: only its reply names the action that an abort must end.
  const begun = await run.client.runs.beginAction({
    runId: run.id,
    tool: name,
    // The server records its refusal only of a request that it can read. What is cut here is still over the limit,
    // and is no longer JSON, so it is never accepted.
    argumentsJson: toJson(args).slice(0, MAX_ARGUMENTS_BYTES + 1),
    idempotencyKey: idempotencyKey ?? attemptId,
    attemptId,
  });
  const action = begun.action as Action;
  if (action.state === ActionState.SUCCEEDED) return { replayed: true, action };
  if (action.state === ActionState.FAILED) throw new ActionError(action, action.result);
  // A replay of our own attempt is the retry of a lost reply, and the tool is yet to run.
  if (action.attemptId !== attemptId) {
    throw new ActionError(action, "it was begun before with this idempotency key, and has not ended");
  }
  if (signal?.aborted) {
    await endAsFailed(run, action, "it was cancelled before it ran");
    signal.throwIfAborted();
  }

  let value: Awaited<Value>;
  try {
    value = await tool(args);
  } catch (cause) {
    if (!(cause instanceof NoEffectError)) {
      throw new ActionError(action, cause instanceof Error ? cause.message : "the tool threw", cause);
    }
    throw new ActionError(await endAsFailed(run, action, cause.message), cause.message, cause);
  }
  const ended = await run.settle(action.id, undefined, value).catch((error: unknown) => {
    throw new ActionError(action, "the tool returned, but recording that failed", error, { value });
  });
  return { replayed: false, action: ended, value };
}

function endAsFailed(run: Run, action: Action, why: string): Promise<Action> {
  return run.settle(action.id, "failed", why).catch((error: unknown) => {
    throw new ActionError(action, `it had no effect (${why}), but recording that failed`, error);
  });
}

/** Ends an action. Without a state, the server decides from the result. */
export async function end(run: Run, actionId: string, state: ActionState, result: unknown): Promise<Action> {
  const send = async (text: string): Promise<Action> =>
    (await run.client.runs.endAction({ runId: run.id, actionId, state, result: text })).action as Action;
  return sendFitting(send, toText(result));
}
