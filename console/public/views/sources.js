/** An editable list of texts to send along with a request. */

import { div, h } from "../dom.js";
import { choice, count } from "./parts.js";

/** @import { SourceJson } from "../../api-types.js" */

/** A text area that holds more than this makes the whole page sluggish. */
const EDITABLE_CHARS = 100_000;

/**
 * A text area that keeps a very long paste aside, and does not lay it out.
 * @param {string} label
 * @param {string} text
 * @param {number} rows
 */
export function textEditor(label, text, rows) {
  const area = h("textarea", { rows, dir: "auto", spellcheck: "false", "aria-label": label }, text);
  let aside = "";
  /** @param {string} pasted */
  const keepAside = (pasted) => {
    aside = pasted;
    area.placeholder = pasted && `${count(pasted.length, "character")}, too many to edit here. Type to replace them.`;
  };
  area.addEventListener("input", () => keepAside(""));
  area.addEventListener("paste", (event) => {
    const pasted = event.clipboardData?.getData("text/plain") ?? "";
    if (pasted.length <= EDITABLE_CHARS) return;
    event.preventDefault();
    keepAside(area.value.slice(0, area.selectionStart) + pasted + area.value.slice(area.selectionEnd));
    area.value = "";
  });
  return { element: area, text: () => aside || area.value };
}

/**
 * @param {SourceJson[]} first
 * @param {{noun: string, rows: number, canBeOutdated: boolean}} options
 */
export function sourcesEditor(first, { noun, rows, canBeOutdated }) {
  /** @type {Set<() => SourceJson>} */
  const readers = new Set();
  const list = div("stack");
  let added = 0;

  /** @param {SourceJson} source */
  function add(source) {
    added++;
    const id = h("input", {
      value: source.id ?? `${noun}-${added}`,
      required: true,
      dir: "auto",
      "aria-label": `Name of ${noun} ${added}`,
    });
    const current = h("input", { type: "checkbox", checked: !source.outdated });
    const editor = textEditor(`Text of ${noun} ${added}`, source.text ?? "", rows);
    const read = () => ({ id: id.value, text: editor.text(), outdated: !current.checked });
    const remove = () => {
      readers.delete(read);
      entry.remove();
      more.focus();
    };
    const removal = h(
      "button",
      { type: "button", class: "slight", click: remove, "aria-label": `Remove ${noun} ${added}` },
      "Remove",
    );
    const entry = div(
      "stack tight",
      div("row", id, canBeOutdated && choice("Current", current), removal),
      editor.element,
    );
    readers.add(read);
    list.append(entry);
    return editor.element;
  }

  const more = h("button", { type: "button", class: "slight", click: () => add({}).focus() }, `+ Add a ${noun}`);
  first.forEach(add);
  return { element: div("stack tight", list, div("row", more)), sources: () => [...readers].map((read) => read()) };
}
