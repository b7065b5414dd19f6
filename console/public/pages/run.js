/** One run: its record, and then its conclusion. */

import { api } from "../api.js";
import { div, h } from "../dom.js";
import { report } from "../views/report.js";
import { count, empty, heading, name, time } from "../views/parts.js";
import { timelineEntry } from "../views/timeline.js";

/** @import * as pb from "../../api-types.js" */
/** @import { Visit } from "../route.js" */

const EVENTS_AT_ONCE = 100;

/** @param {Visit} visit */
export async function runPage({ parameters: { id }, signal }) {
  let page = await api.getRun({ runId: id, pageSize: 1000 });
  const { run = {}, events = [] } = page;
  while (page.nextPageToken && !signal.aborted) {
    page = await api.getRun({ runId: id, pageSize: 1000, pageToken: page.nextPageToken });
    events.push(...(page.events ?? []));
  }
  return div(
    "stack",
    heading(
      name(id),
      run.closed ? "Closed" : "Open",
      ` · ${count(run.steps, "step")} · started `,
      time(run.createTime),
    ),
    div(
      "columns",
      h("section", { class: "stack tight" }, h("h2", {}, "Record"), timeline(events, id)),
      report(run, events),
    ),
  );
}

/**
 * @param {pb.EventJson[]} events
 * @param {string | undefined} run
 */
function timeline(events, run) {
  if (!events.length) return empty("Nothing has been recorded yet.");
  const list = h("ol", { class: "timeline" });
  const showMore = () => {
    const next = events.slice(list.childElementCount, list.childElementCount + EVENTS_AT_ONCE);
    list.append(...next.map((event) => timelineEntry(event, run)));
    more.hidden = list.childElementCount === events.length;
  };
  const more = h("button", { type: "button", click: showMore }, "Show later events");
  showMore();
  return div("card", list, more);
}
