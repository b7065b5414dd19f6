/** The states of anything that comes from the server: loading, needing the key, failed, and shown. */

import { ApiError, key } from "../api.js";
import { div, fill, form, h } from "../dom.js";

/** @type {WeakMap<Element, object>} */
const latest = new WeakMap();

/**
 * Fills `target` with what `view` gives. Of two loads into one target, the later wins.
 * @param {Element} target
 * @param {() => Promise<Node>} view
 */
export async function load(target, view) {
  const ticket = {};
  latest.set(target, ticket);
  fill(target, h("p", { class: "empty", role: "status" }, "Loading…"));
  const content = await view().catch((error) => failure(error, () => load(target, view)));
  if (latest.get(target) !== ticket) return;
  fill(target, content);
  /** @type {HTMLElement | null} */ (target.querySelector("input[type=password]"))?.focus();
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
function failure(error, retry) {
  if (error instanceof ApiError && ["unauthenticated", "permission_denied"].includes(error.code)) return keyForm(retry);
  const message = error instanceof Error ? error.message : String(error);
  return h(
    "div",
    { class: "notice bad stack tight", role: "alert" },
    h("strong", {}, error instanceof ApiError && error.code === "not_found" ? "Not found" : "That did not work"),
    h("p", { class: "text" }, message),
    div("row", h("button", { type: "button", click: retry }, "Try again")),
  );
}

/** @param {() => void} retry */
function keyForm(retry) {
  const input = h("input", { type: "password", required: true, pattern: " *[!-~]+ *", autocomplete: "off" });
  const submit = () => {
    key.set(input.value.trim());
    retry();
  };
  return form(
    "card narrow",
    submit,
    h("h2", {}, "This server needs its key"),
    h(
      "p",
      { class: "quiet" },
      "It is in the file ",
      h("code", {}, "<database>.key"),
      ", or in EVIDENCED_KEY. It is kept for this tab only.",
    ),
    key.get() && h("p", { class: "notice bad", role: "alert" }, "The server did not accept that key."),
    h("label", {}, "Key", input),
    div("row", h("button", { class: "primary" }, "Continue")),
  );
}
