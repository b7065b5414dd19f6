/** Runs: the newest first, kept up to date. */

import { api } from "../api.js";
import { div, fill, h } from "../dom.js";
import { runLink } from "../views/links.js";
import { badge, empty, heading, pager, stateBadge, table, time } from "../views/parts.js";

/** @import * as pb from "../../api-types.js" */
/** @import { Visit } from "../route.js" */

const REFRESH_MILLISECONDS = 2000;

/** @param {Visit} visit */
export async function runsPage({ parameters, signal }) {
  const list = div("stack");
  const trouble = h(
    "p",
    { class: "notice doubt", role: "status", hidden: true },
    "The server does not answer, so this list may be out of date.",
  );
  let shown = "";
  async function refresh() {
    const page = await api.listRuns({ pageSize: 50, pageToken: parameters.page });
    if (JSON.stringify(page) === shown) return;
    shown = JSON.stringify(page);
    // Someone who is tabbing through the list keeps their place.
    const focused = list.contains(document.activeElement) && document.activeElement?.getAttribute("href");
    fill(list, runsTable(page.runs ?? []), pager("runs", parameters, page.nextPageToken));
    [...list.querySelectorAll("a")]
      .find((link) => link.getAttribute("href") === focused)
      ?.focus({ preventScroll: true });
  }
  async function keepRefreshing() {
    if (signal.aborted) return;
    if (!document.hidden)
      trouble.hidden = await refresh().then(
        () => true,
        () => false,
      );
    setTimeout(keepRefreshing, REFRESH_MILLISECONDS);
  }
  await refresh();
  setTimeout(keepRefreshing, REFRESH_MILLISECONDS);
  return div(
    "stack",
    heading("Runs", "Each is one task given to an agent. The list updates by itself."),
    trouble,
    list,
  );
}

/** @param {pb.RunSummaryJson[]} runs */
function runsTable(runs) {
  if (!runs.length) return empty("No runs yet. One appears as soon as an agent starts it.");
  const rows = runs.map(({ id, outcome, closed, refusals = 0, steps, createTime }) => [
    runLink(id),
    div(
      "row",
      outcome && stateBadge(outcome),
      !closed && badge("plain", "Open"),
      refusals > 0 && badge("bad", `${refusals} refused`),
    ),
    steps ?? 0,
    time(createTime),
  ]);
  return div("card", table(["Run", "Outcome and refusals", "Steps?", "Started?"], rows));
}
