/** One version of a document, a page at a time, with its other versions and its stock. */

import { ApiError, api } from "../api.js";
import { div, h } from "../dom.js";
import { address } from "../route.js";
import { ledger } from "../views/ledger.js";
import { numberedLines } from "../views/lines.js";
import { documentLink, runLink } from "../views/links.js";
import { count, heading, name, stateBadge, table, time } from "../views/parts.js";

/** @import * as pb from "../../api-types.js" */
/** @import { Visit } from "../route.js" */

const PAGE_BYTES = 16_384;
/** How much is shown before a citation. */
const LEAD_BYTES = 1024;

/** @param {Visit} visit */
export async function documentPage({ parameters }) {
  const { id, run } = parameters;
  const cited = { start: Number(parameters.start ?? 0), end: Number(parameters.end ?? 0) };
  const versions = run ? [] : await versionsOf(id);
  const sha256 =
    parameters.sha256 ?? (versions.find(({ state }) => state === "DOCUMENT_STATE_CURRENT") ?? versions.at(-1))?.sha256;
  const startByte = Number(parameters.from ?? (cited.end < PAGE_BYTES ? 0 : Math.max(0, cited.start - LEAD_BYTES)));
  const read = {
    runId: run,
    documentId: id,
    sha256,
    startByte,
    pageSize: PAGE_BYTES + Math.max(0, cited.end - cited.start),
  };
  const page = run ? ((await api.readAttachment({ read })).page ?? {}) : await api.read(read);
  const document = versions.find(({ version }) => String(version) === parameters.version) ?? page.document ?? {};

  const body = div(
    "card",
    numberedLines(page, cited),
    Boolean(page.facts?.length) &&
      h("p", { class: "quiet small" }, "◆ marks a fact. An answer about an item must cite each one."),
    pageLinks({ ...parameters, sha256 }, page),
  );
  const facts = [
    stateBadge(document.state),
    " ",
    h("code", {}, name(id)),
    ` · version ${document.version} · ${count(document.sizeBytes, "byte")}`,
  ];
  const cards = [
    page.stock && ledger(page.stock),
    versionsCard(versions, document),
    document.original && originalCard(document.original),
  ];
  return div(
    "stack",
    heading(name(document.title), facts, run && [" · attached to ", runLink(run)]),
    document.revokeReason && h("p", { class: "notice bad" }, "Revoked: ", name(document.revokeReason)),
    div("columns wide-first", body, div("stack", cards)),
  );
}

/** @param {pb.OriginalJson} original */
function originalCard(original) {
  return h(
    "section",
    { class: "card" },
    h("h2", {}, "Original"),
    h("p", {}, name(original.name)),
    h("p", { class: "quiet small" }, original.mediaType),
    h("p", { class: "quiet small" }, "SHA-256 ", h("code", {}, original.sha256)),
  );
}

/** @param {string | undefined} id */
async function versionsOf(id) {
  const request = { idPrefix: id, allVersions: true, pageSize: 200 };
  /** @type {pb.DocumentJson[]} */
  const versions = [];
  // An id comes before all others that it is a prefix of.
  for (
    let page = await api.listDocuments(request);
    ;
    page = await api.listDocuments({ ...request, pageToken: page.nextPageToken })
  ) {
    versions.push(...(page.documents ?? []).filter((document) => document.id === id));
    if (!page.nextPageToken || page.documents?.at(-1)?.id !== id) break;
  }
  if (!versions.length) throw new ApiError("not_found", `There is no document “${id}”.`);
  return versions;
}

/**
 * @param {Visit["parameters"]} parameters
 * @param {pb.ReadResponseJson} page
 */
function pageLinks(parameters, { startByte = 0, body = "", nextPageToken }) {
  /** @type {(label: string, from: number) => Node} */
  const link = (label, from) => h("a", { class: "button", href: address("document", { ...parameters, from }) }, label);
  const earlier = startByte > 0 && link("Earlier", Math.max(0, startByte - PAGE_BYTES));
  const later = nextPageToken && link("Later", startByte + new TextEncoder().encode(body).length);
  return Boolean(earlier || later) && div("row", earlier, later);
}

/**
 * @param {pb.DocumentJson[]} versions
 * @param {pb.DocumentJson} shown
 */
function versionsCard(versions, shown) {
  const rows = versions
    .toReversed()
    .map(({ id, version, sha256, state, createTime }) => [
      version === shown.version ? h("strong", {}, version) : documentLink(id, String(version), { sha256, version }),
      stateBadge(state),
      h("span", { class: "small" }, time(createTime)),
    ]);
  return h(
    "section",
    { class: "card" },
    h("h2", {}, rows.length ? "Versions" : "Hash"),
    rows.length > 0 && table(["No.", "State", "Published"], rows),
    shown.validFrom && h("p", { class: "small" }, "Valid from ", time(shown.validFrom)),
    shown.validUntil && h("p", { class: "small" }, "Valid until ", time(shown.validUntil)),
    h("p", { class: "quiet small" }, "SHA-256 ", h("code", {}, shown.sha256)),
  );
}
