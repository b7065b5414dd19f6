/** Arranging a stretch of a run's record as a conversation. */

import { isArgument } from "./calls.js";

/** @import * as pb from "../../api-types.js" */

/**
 * @typedef {object} Try A proposal, or words that the gateway delivered.
 * @property {pb.EventJson} event
 * @property {(pb.ActionJson | undefined)[]} actions For each action that it claims, that tool's latest before it.
 */
/**
 * @typedef {object} Entry It has `turn`, `event` or `tries`.
 * @property {number} [turn] A turn starts. It is 0 if these events do not tell which.
 * @property {pb.EventJson} [event]
 * @property {pb.EventJson} [end] Where the action that `event` began ended, if no try came between.
 * @property {Try[]} [tries] Refused ones, and then the one that went out, if any did.
 * @property {pb.ReplyDeliveryJson} [delivery] What became of them, if they came through the gateway.
 * @property {pb.EventJson} [closing] The conclusion that only ends the turn, after words that no conclusion holds.
 * @property {pb.MentionJson[]} [invented] The findings against the arguments of the action.
 */

/**
 * @param {pb.EventJson[]} events
 * @returns {Entry[]}
 */
export function arrange(events) {
  /** @type {Entry[]} */
  const entries = [];
  /** @type {Try[]} */
  let tries = [];
  /** @type {Map<string | undefined, Entry>} */
  const begun = new Map();
  /** @type {Map<string | undefined, pb.ActionJson>} */
  const latest = new Map();
  /** @type {pb.ReplyDeliveryJson | undefined} */
  let delivery;
  /** @type {pb.MentionJson[]} Of the gateway's last reply, if its calls went out all the same. */
  let invented = [];
  let turn = firstTurn(events);
  let needsHeading = true;

  function endTries() {
    // A refusal keeps a line of its own only where something happened between it and its correction.
    while (entries.at(-1)?.event?.refused) entries.pop();
    if (tries.length) {
      entries.push({ tries, delivery });
      // The gateway delivers the first calls if it gets no better ones.
      const faults = (tries[0]?.event.decision?.mentions ?? []).filter(isArgument);
      invented = delivery?.delivery === "DELIVERY_FAULTY" ? faults.filter(({ rule }) => rule) : [];
    }
    [tries, delivery] = [[], undefined];
  }

  for (const event of withoutResults(events)) {
    const { action, prompt, refused, concluded, decision } = event;
    // The tries of one reply through the gateway stand together, directly after its delivery.
    if (event.delivery || (delivery && !refused && !concluded && prompt?.kind !== "PROMPT_KIND_ASSISTANT")) endTries();
    if (needsHeading && !event.released && !event.expired) {
      entries.push({ turn });
      needsHeading = false;
    }
    const last = entries.at(-1);
    if (event.delivery) [delivery, invented] = [event.delivery, []];
    else if (
      concluded?.outcome === "OUTCOME_ABSTAIN" &&
      !tries.length &&
      last?.delivery &&
      !last.closing &&
      last.tries?.at(-1)?.event.prompt
    ) {
      last.closing = event;
    } else if (refused || concluded || prompt?.kind === "PROMPT_KIND_ASSISTANT") {
      begun.clear();
      const actions = (decision?.proposal?.actions ?? []).map(({ tool }) => latest.get(tool));
      tries.push({ event, actions });
      if (refused) entries.push({ event });
      else endTries();
    } else if (action) {
      latest.set(action.tool, action);
      const entry = begun.get(action.id);
      if (entry) entry.end = event;
      else {
        const isOwn = (/** @type {pb.MentionJson} */ { tool, text = "" }) =>
          tool === action.tool && action.argumentsJson?.includes(text);
        const first = { event, invented: invented.filter(isOwn) };
        // A later call with the same id has passed its own check.
        invented = invented.filter((mention) => !isOwn(mention));
        begun.set(action.id, first);
        entries.push(first);
      }
    } else {
      if (prompt?.kind === "PROMPT_KIND_USER" || event.expired) endTries();
      entries.push({ event });
    }
    if (concluded) {
      if (turn) turn++;
      needsHeading = !decision?.closed;
    }
  }
  endTries();
  return entries;
}

/**
 * A result is attached just before its action ends, and is shown with that. So is its adoption by BeginAction.
 * @param {pb.EventJson[]} events
 */
function withoutResults(events) {
  return events.filter(
    ({ attached, adopted }, index) =>
      !adopted && (!attached || attached.id !== events[index + 1]?.action?.resultDocumentId),
  );
}

/** @param {pb.EventJson[]} events */
function firstTurn(events) {
  if (events[0]?.sequence === 1) return 1;
  let ended = 0;
  for (const { decision, concluded } of events) {
    if (decision?.turn) return decision.turn - ended;
    if (concluded) ended++;
  }
  return 0;
}
