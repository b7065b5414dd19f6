/** A run's conclusion, with the record sorted under five headings. */

import { div, h } from "../dom.js";
import { citationLink } from "./links.js";
import { badge, count, empty, name, shortened, stateBadge, words } from "./parts.js";
import { actionText, receiptText } from "./timeline.js";

/** @import * as pb from "../../api-types.js" */
/** @import { Child } from "../dom.js" */

/**
 * @param {pb.RunJson} run
 * @param {pb.EventJson[]} events
 */
export function report(run, events) {
  const { conclusion } = run;
  const conclusions = events.flatMap((event) => event.concluded ?? []);
  const citations = conclusions.flatMap((each) => each.citations ?? []);
  const judgements = conclusions.flatMap((each) => judged(each, run.rules?.questions ?? []));
  // A later event about the same action or receipt replaces the earlier one.
  const actions = [...new Map(events.flatMap(({ action }) => (action ? [[action.id, action]] : []))).values()];
  const receipts = [
    ...new Map(
      events.flatMap((event) => event.reserved ?? event.released ?? []).map((each) => [each.id, each]),
    ).values(),
  ];
  /** @param {pb.ActionStateJson} state */
  const actionsThatAre = (state) => actions.filter((action) => action.state === state).map(actionText);
  const refusals = events.filter((event) => event.refused).length;
  return h(
    "section",
    { class: "stack tight" },
    div(
      "row",
      h("h2", {}, conclusions.length > 1 ? `Latest of ${conclusions.length} conclusions` : "Conclusion"),
      conclusion && stateBadge(conclusion.outcome),
    ),
    conclusion ? div("card", h("p", { class: "text" }, conclusion.text)) : empty("No proposal has been accepted."),
    part(
      "Cited",
      citations.map((citation) => cited(citation, run.id)),
    ),
    part("Checked by code", [
      citations.length > 0 && [`${count(citations.length, "quote")} found in current versions that the run had read.`],
      ...conclusions.map(({ outcome }) => [`The record bears out “${words(outcome)}”.`]),
      refusals > 0 && [`${count(refusals, "proposal")} refused.`],
    ]),
    part("Judged by the agent", judgements),
    part("Effects with receipts", [
      ...receipts.map((receipt) => [...receiptText(receipt), " ", receipt.released && badge("plain", "Released")]),
      ...actionsThatAre("ACTION_STATE_SUCCEEDED"),
    ]),
    part("Unknown", [
      ...actionsThatAre("ACTION_STATE_PENDING").map((action) => ["Whether this took effect: ", ...action]),
      events.some((event) => event.restored) && ["What happened after the backup that this run was restored from."],
      !run.closed && ["How the run ends: it is still open."],
      citations.length > 0 && ["Whether the cited documents are true."],
      judgements.length > 0 && ["Whether the quotes bear out the agent’s judgements."],
      ["Whether this is what the user asked for, and whatever the agent said outside the run."],
    ]),
  );
}

/**
 * @param {string} title
 * @param {(Child[] | false)[]} entries
 */
function part(title, entries) {
  const items = entries.flatMap((entry) => (entry ? [h("li", {}, entry)] : []));
  return h(
    "section",
    { class: "card" },
    h("h3", {}, title),
    items.length ? h("ul", {}, items) : h("p", { class: "quiet" }, "Nothing."),
  );
}

/**
 * @param {pb.CitationJson} citation
 * @param {string | undefined} run
 */
function cited(citation, run) {
  const sentence = [citation.before, h("mark", { class: "good" }, shortened(citation.quote)), citation.after];
  return [h("p", { class: "text" }, sentence), h("p", { class: "small" }, citationLink(citation, run))];
}

/**
 * @param {pb.ConclusionJson} conclusion
 * @param {string[]} questions
 */
function judged({ findings = [], answers = [] }, questions) {
  return [
    ...findings.map(({ statement, claims = [] }) => [
      "“",
      name(shortened(statement)),
      `” (from quote ${claims.join(", ")})`,
    ]),
    ...answers.map(({ question = 1, status, stance }) => [
      name(questions[question - 1]),
      " ",
      stateBadge(status),
      " ",
      stance && stateBadge(stance),
    ]),
  ];
}
