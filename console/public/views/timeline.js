/** One event of a run's record. */

import { div, h } from "../dom.js";
import { documentLink } from "./links.js";
import { badge, count, name, shortened, stateBadge, words } from "./parts.js";

/** @import * as pb from "../../api-types.js" */
/** @import { Child } from "../dom.js" */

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
 * A line that sums the event up, and lines of detail.
 * @param {pb.EventJson} event
 * @param {string | undefined} run
 * @returns {Child[][]}
 */
function describe(
  { searched, read, missed, reserved, shortage, released, denied, attached, action, refused, concluded },
  run,
) {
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
  if (refused) {
    const reasons = (refused.refusals ?? []).map(({ reason, message }) => [
      h("strong", {}, `${words(reason)}. `),
      message,
    ]);
    return [[badge("bad", "Refused"), ` the proposal “${words(refused.outcome)}”`], ...reasons];
  }
  if (concluded) return [["Concluded ", stateBadge(concluded.outcome)]];
  return [[badge("doubt", "Restored"), " from a backup"]];
}
