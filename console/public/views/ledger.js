/** An item's stock, and the ledger that explains it. */

import { api } from "../api.js";
import { div, h } from "../dom.js";
import { runLink } from "./links.js";
import { load } from "./loading.js";
import { table } from "./parts.js";

/** @import * as pb from "../../api-types.js" */

/** @param {pb.StockJson} stock */
export function ledger({ itemId, available = 0 }) {
  const entries = h("div");
  /** @param {string | undefined} pageToken */
  const show = (pageToken = undefined) =>
    load(entries, async () => {
      const page = await api.listLedger({ itemId, pageSize: 20, pageToken });
      const rows = (page.entries ?? []).map(({ delta = "0", remaining = 0, runId, createTime }) => [
        h("span", { title: createTime }, Number(delta) > 0 ? `+${delta}` : delta.replace("-", "−")),
        remaining,
        runId ? runLink(runId) : h("span", { class: "quiet" }, "Adjustment"),
      ]);
      /** @type {(label: string, token?: string) => Node} */
      const button = (label, token) => h("button", { type: "button", click: () => show(token) }, label);
      const buttons = [
        pageToken && button("First entries"),
        page.nextPageToken && button("Later entries", page.nextPageToken),
      ];
      return div("stack tight", table(["Change", "Left", "By"], rows), buttons.some(Boolean) && div("row", buttons));
    });
  show();
  return h("section", { class: "card" }, h("h2", {}, `${available.toLocaleString()} in stock`), entries);
}
