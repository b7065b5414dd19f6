/** The server's report on a run, under its five headings. */

import { api } from "../api.js";
import { div, h } from "../dom.js";
import { citationLink, documentLink } from "./links.js";
import { shortened } from "./parts.js";

/** @import * as pb from "../../api-types.js" */

const LINES_AT_ONCE = 100;

/** @type {[pb.ReportSectionJson, string][]} */
const SECTIONS = [
  ["REPORT_SECTION_CITED", "Cited"],
  ["REPORT_SECTION_CHECKED", "Checked by code"],
  ["REPORT_SECTION_JUDGED", "Judged by the agent"],
  ["REPORT_SECTION_EFFECTS", "Effects with receipts"],
  ["REPORT_SECTION_UNKNOWN", "Unknown"],
];

/**
 * @param {string | undefined} runId
 * @param {AbortSignal} signal
 */
export async function report(runId, signal) {
  /** @type {pb.ReportLineJson[]} */
  const lines = [];
  let pageToken = "";
  do {
    const page = await api.getReport({ runId, pageSize: 1000, pageToken });
    lines.push(...(page.lines ?? []));
    pageToken = page.nextPageToken ?? "";
  } while (pageToken && !signal.aborted);
  const cards = SECTIONS.map(([section, title]) => {
    const own = lines.filter((line) => line.section === section);
    return h("section", { class: "card" }, h("h3", {}, title), list(own, runId));
  });
  return div("stack tight", cards);
}

/**
 * @param {pb.ReportLineJson[]} lines
 * @param {string | undefined} run
 */
function list(lines, run) {
  if (!lines.length) return h("p", { class: "quiet" }, "Nothing.");
  const items = h("ul");
  const showMore = () => {
    const next = lines.slice(items.childElementCount, items.childElementCount + LINES_AT_ONCE);
    items.append(...next.map((line) => item(line, run)));
    more.hidden = items.childElementCount === lines.length;
  };
  const more = h("button", { type: "button", click: showMore }, "Show later lines");
  showMore();
  return [items, more];
}

/**
 * @param {pb.ReportLineJson} line
 * @param {string | undefined} run
 */
function item({ section, text, turn, claim, citation, itemId }, run) {
  if (citation && section === "REPORT_SECTION_CITED") {
    const passage = shortened(citation.reading || citation.quote);
    const sentence = [citation.before, h("mark", { class: "good" }, passage), citation.after];
    const source = [`Turn ${turn}, claim ${claim}: `, citationLink(citation, run)];
    return h("li", {}, h("p", { class: "text" }, sentence), h("p", { class: "small" }, source));
  }
  const link = citation ? citationLink(citation, run) : itemId && documentLink(itemId);
  return h("li", {}, h("p", { class: "text" }, text), link && h("p", { class: "small" }, link));
}
