/** Small parts that several pages use. */

import { div, h } from "../dom.js";
import { address } from "../route.js";

/** @import { Child } from "../dom.js" */
/** @typedef {"good" | "bad" | "doubt" | "plain"} Tone */

/** Each tone has a sign, so that colour is never the only signal. */
const SIGNS = { good: "✓ ", bad: "✕ ", doubt: "? ", plain: "" };

/**
 * @param {Tone} tone
 * @param {string} label
 */
export function badge(tone, label) {
  return h("span", { class: `badge ${tone}` }, h("span", { "aria-hidden": "true" }, SIGNS[tone]), label);
}

/**
 * An enum value in words: `Not found` for `OUTCOME_NOT_FOUND`.
 * @param {string | undefined} value
 */
export function words(value = "") {
  const lower = value
    .replace(/^(OUTCOME|VERDICT|STANCE|[A-Z]+_(STATE|STATUS|REASON))_/, "")
    .replaceAll("_", " ")
    .toLowerCase();
  return lower.charAt(0).toUpperCase() + lower.slice(1);
}

/** @type {Partial<Record<string, Tone>>} */
const TONES = {
  OUTCOME_INFO: "good",
  OUTCOME_RESERVED: "good",
  OUTCOME_ANSWERED: "good",
  OUTCOME_DONE: "good",
  OUTCOME_REPLIED: "good",
  OUTCOME_FAILED: "bad",
  OUTCOME_EXHAUSTED: "bad",
  OUTCOME_PARTIAL: "doubt",
  OUTCOME_UNCONFIRMED: "doubt",
  DOCUMENT_STATE_CURRENT: "good",
  DOCUMENT_STATE_REVOKED: "bad",
  ACTION_STATE_SUCCEEDED: "good",
  ACTION_STATE_FAILED: "bad",
  ACTION_STATE_PENDING: "doubt",
};

/**
 * An outcome or a state.
 * @param {string | undefined} value
 */
export function stateBadge(value = "") {
  return badge(TONES[value] ?? "plain", words(value));
}

/**
 * Someone's id, title or query, which cannot reorder the words around it.
 * @param {string | undefined} text
 */
export function name(text) {
  return h("bdi", {}, text);
}

const SHOWN_CHARS = 2000;

/**
 * The start of a text that may be long.
 * @param {string | undefined} text
 */
export function shortened(text = "") {
  return text.length > SHOWN_CHARS ? `${text.slice(0, SHOWN_CHARS).toWellFormed()}…` : text;
}

/** @param {string | undefined} timestamp */
export function time(timestamp) {
  const shown =
    timestamp && new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
  return h("time", { datetime: timestamp }, shown);
}

/**
 * @param {number | undefined} number
 * @param {string} noun
 */
export function count(number = 0, noun = "") {
  return `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {...(Child | Child[])} children */
export function empty(...children) {
  return h("p", { class: "empty" }, ...children);
}

/**
 * @param {Child} title
 * @param {...(Child | Child[])} lead
 */
export function heading(title, ...lead) {
  return div("stack tight", h("h1", {}, title), h("p", { class: "quiet" }, ...lead));
}

/**
 * @param {string[]} columns One that ends in `?` is left out on a phone.
 * @param {(Child | Child[])[][]} rows
 */
export function table(columns, rows) {
  /** @param {number} index */
  const width = (index) => ({ class: columns[index]?.endsWith("?") && "optional" });
  const head = h(
    "tr",
    {},
    columns.map((column, index) => h("th", { scope: "col", ...width(index) }, column.replace("?", ""))),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, index) => h("td", width(index), cell)),
    ),
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

/**
 * Links to the first and the next page of a list, as far as there are any.
 * @param {string} page
 * @param {Partial<Record<string, string>>} parameters
 * @param {string | undefined} nextToken
 */
export function pager(page, parameters, nextToken) {
  /** @type {(label: string, token: string) => Node} */
  const link = (label, token) =>
    h("a", { class: "button", href: address(page, { ...parameters, page: token }) }, label);
  return (
    Boolean(parameters.page || nextToken) &&
    div("row", parameters.page && link("First page", ""), nextToken && link("Next page", nextToken))
  );
}

/**
 * @param {string} page
 * @param {string[]} names
 * @param {string | undefined} chosen
 */
export function presetLinks(page, names, chosen) {
  /** @param {string} preset */
  const link = (preset) =>
    h(
      "a",
      { class: "button small", href: address(page, { preset }), "aria-current": preset === chosen && "true" },
      preset,
    );
  return h(
    "nav",
    { class: "row", "aria-label": "Examples" },
    h("span", { class: "quiet small" }, "Examples"),
    names.map(link),
  );
}

/**
 * @param {string} label
 * @param {HTMLInputElement} input
 */
export function choice(label, input) {
  return h("label", { class: "small" }, input, label);
}
