/** The word-level difference between a quote and the passage that the server offers for it. */

import { h } from "../dom.js";

/** Beyond this many pairs of words, all that lies between the equal ends is shown as replaced. */
const COMPARISONS = 250_000;
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** @typedef {{kind: "same" | "del" | "ins", text: string}} Edit */

/**
 * @param {string} quoted
 * @param {string} actual
 */
export function difference(quoted, actual) {
  /** @param {string} text */
  const split = (text) => Array.from(segmenter.segment(text), ({ segment }) => segment);
  /** @type {Edit[]} */
  const runs = [];
  for (const edit of edits(split(quoted), split(actual)).filter(({ text }) => text)) {
    const last = runs.at(-1);
    if (last?.kind === edit.kind) last.text += edit.text;
    else runs.push(edit);
  }
  return runs.map(({ kind, text }) => (kind === "same" ? text : h(kind, {}, text)));
}

/**
 * @param {string[]} left
 * @param {string[]} right
 * @returns {Edit[]}
 */
function edits(left, right) {
  const shorter = Math.min(left.length, right.length);
  let [head, tail] = [0, 0];
  while (head < shorter && left[head] === right[head]) head++;
  while (head + tail < shorter && left.at(-1 - tail) === right.at(-1 - tail)) tail++;
  const [removed, added] = [left.slice(head, left.length - tail), right.slice(head, right.length - tail)];
  const isLarge = removed.length * added.length > COMPARISONS;
  return [
    { kind: "same", text: left.slice(0, head).join("") },
    ...(isLarge ? align([removed.join("")], [added.join("")]) : align(removed, added)),
    { kind: "same", text: left.slice(left.length - tail).join("") },
  ];
}

/**
 * By the longest common subsequence.
 * @param {string[]} left
 * @param {string[]} right
 */
function align(left, right) {
  const width = right.length + 1;
  const lengths = new Uint32Array((left.length + 1) * width);
  /** @type {(row: number, column: number) => number} */
  const common = (row, column) => lengths[row * width + column] ?? 0;
  for (let row = left.length - 1; row >= 0; row--) {
    for (let column = right.length - 1; column >= 0; column--) {
      const skipping = Math.max(common(row + 1, column), common(row, column + 1));
      lengths[row * width + column] = left[row] === right[column] ? common(row + 1, column + 1) + 1 : skipping;
    }
  }
  /** @type {Edit[]} */
  const result = [];
  for (let [row, column] = [0, 0]; row < left.length || column < right.length;) {
    const [quoted, actual] = [left[row], right[column]];
    const isRemoved =
      actual === undefined || (quoted !== undefined && common(row + 1, column) >= common(row, column + 1));
    const kind = quoted === actual ? "same" : isRemoved ? "del" : "ins";
    result.push({ kind, text: (kind === "ins" ? actual : quoted) ?? "" });
    if (kind !== "ins") row++;
    if (kind !== "del") column++;
  }
  return result;
}
