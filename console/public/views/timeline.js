/** One event of a run's record. */

import { div, h } from "../dom.js";
import { documentLink } from "./links.js";
import { badge, count, name, shortened, stateBadge, words } from "./parts.js";

/** @import * as pb from "../../api-types.js" */
/** @import { Child } from "../dom.js" */

const MENTIONS_SHOWN = 20;

/**
 * @param {pb.EventJson} event
 * @param {string | undefined} run
 */
export function timelineEntry(event, run) {
  const [summary, ...details] = describe(event, run);
  const body = div(
    "stack tight",
    h("p", {}, summary),
    details.map((detail) => h("p", { class: "quiet small" }, detail)),
  );
  return h("li", { title: event.time }, h("span", { class: "quiet" }, event.sequence), body);
}

/** @param {pb.ReceiptJson} receipt */
function receiptText({ quantity, itemId, id }) {
  return [`${quantity} × `, documentLink(itemId), ", receipt ", h("code", {}, id)];
}

/**
 * @param {pb.ActionJson} action
 * @returns {Child[][]}
 */
function describeAction({ tool, argumentsJson, argumentsOmitted, state, refused, result, error }) {
  let label = stateBadge(state);
  if (state === "ACTION_STATE_PENDING") label = badge("plain", "Began");
  if (refused) label = badge("bad", "Refused");
  const requested = argumentsOmitted ? "(arguments not kept)" : h("code", {}, name(shortened(argumentsJson)));
  const summary = [label, " ", h("strong", {}, name(tool)), " ", requested];
  if (error) return [summary, ["Error: ", name(error)]];
  return result ? [summary, ["Result: ", name(result)]] : [summary];
}

/**
 * @param {pb.PromptJson} prompt
 * @returns {Child[][]}
 */
function describePrompt({ kind, text, tools = [] }) {
  switch (kind) {
    case "PROMPT_KIND_SYSTEM":
      return [["System prompt"], [name(shortened(text))]];
    case "PROMPT_KIND_ASSISTANT":
      return [["The gateway delivered"], [name(shortened(text))]];
    case "PROMPT_KIND_USER":
      return [["The user said “", name(shortened(text)), "”"]];
    case "PROMPT_KIND_TOOLS":
      return [["Tools offered"], [name(shortened(tools.map((tool) => tool.name).join(", ")))]];
    case "PROMPT_KIND_MISSING_HISTORY":
      return [[badge("doubt", "Missing"), " a part of the conversation"]];
    default:
      return [[badge("doubt", "Unreadable"), " content, such as an image"]];
  }
}

/**
 * The reply, and the first of its unsupported mentions.
 * @param {string | undefined} reply
 * @param {pb.MentionJson[]} mentions
 * @returns {Child[][]}
 */
function describeReply(reply, mentions = []) {
  if (!reply) return [];
  const unsupported = mentions.filter(({ status }) => status === "MENTION_STATUS_UNSUPPORTED");
  const faults = unsupported
    .slice(0, MENTIONS_SHOWN)
    .map(({ text, message }) => [h("mark", { class: "bad" }, name(shortened(text))), " ", message]);
  return [["Reply: “", name(shortened(reply)), "”"], ...faults];
}

/**
 * A line that sums the event up, and lines of detail.
 * @param {pb.EventJson} event
 * @param {string | undefined} run
 * @returns {Child[][]}
 */
function describe(event, run) {
  const { searched, read, missed, reserved, shortage, released, denied, attached, action } = event;
  const { prompt, refused, concluded, decision } = event;
  /** @param {pb.DocumentJson} document */
  const version = ({ id, title, sha256 }) => documentLink(id, name(title), { sha256, run });
  if (searched) {
    const found = searched.documentIds ?? [];
    const summary = [
      "Searched for “",
      name(searched.query),
      `” and found ${found.length ? count(found.length, "document") : "nothing"}`,
    ];
    return found.length ? [summary, found.flatMap((id, index) => [index > 0 && ", ", documentLink(id)])] : [summary];
  }
  if (read) return [["Read ", version(read), `, version ${read.version}`]];
  if (attached) return [["Attached ", version(attached), ` as ${attached.id}`]];
  if (missed) return [["Did not find ", name(missed)]];
  if (reserved) return [[badge("good", "Reserved"), " ", ...receiptText(reserved)]];
  if (released) return [[badge("plain", "Released"), " ", ...receiptText(released)]];
  if (shortage) {
    return [
      [
        badge("bad", "Shortage"),
        ` ${shortage.requested} × `,
        documentLink(shortage.itemId),
        `, with ${shortage.available ?? 0} in stock`,
      ],
    ];
  }
  if (denied) return [[badge("bad", "Denied"), " the tool ", name(denied)]];
  if (action) return describeAction(action);
  if (prompt) return describePrompt(prompt);
  if (refused) {
    const reply = describeReply(decision?.proposal?.reply, decision?.mentions);
    const reasons = (refused.refusals ?? []).map(({ reason, message }) => [
      h("strong", {}, `${words(reason)}. `),
      reason === "REFUSAL_REASON_UNSUPPORTED_REPLY" && reply.length > 1 ? "" : message,
    ]);
    return [[badge("bad", "Refused"), ` the proposal “${words(refused.outcome)}”`], ...reasons, ...reply];
  }
  if (concluded) return [["Concluded ", stateBadge(concluded.outcome)], ...describeReply(concluded.reply)];
  return [[badge("doubt", "Restored"), " from a backup"]];
}
