/** Shows the page that the address names. */

import { current } from "./route.js";
import { askPage } from "./pages/ask.js";
import { documentPage } from "./pages/document.js";
import { documentsPage } from "./pages/documents.js";
import { runPage } from "./pages/run.js";
import { runsPage } from "./pages/runs.js";
import { verifyPage } from "./pages/verify.js";
import { empty } from "./views/parts.js";
import { load } from "./views/loading.js";

/** @import { Visit } from "./route.js" */

/** @type {Map<string, {tab: string, show: (visit: Visit) => Node | Promise<Node>}>} */
const PAGES = new Map([
  ["verify", { tab: "Verify", show: verifyPage }],
  ["ask", { tab: "Ask", show: askPage }],
  ["runs", { tab: "Runs", show: runsPage }],
  ["run", { tab: "Runs", show: runPage }],
  ["documents", { tab: "Documents", show: documentsPage }],
  ["document", { tab: "Documents", show: documentPage }],
]);

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
let visit = new AbortController();

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const { page, parameters } = current();
  const found = PAGES.get(page);
  document.title = `${found?.tab ?? "Not found"} · evidenced`;
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.textContent === found?.tab ? "page" : null;
  }
  await load(main, async () => (found ? found.show({ parameters, signal }) : empty("There is no such page.")));
  if (!signal.aborted) main.querySelector(".cited mark")?.scrollIntoView({ block: "center" });
}

addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  show();
});
show();
