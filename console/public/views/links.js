/** Links to runs, documents and places in them. */

import { h } from "../dom.js";
import { address } from "../route.js";
import { name } from "./parts.js";

/** @import * as pb from "../../api-types.js" */

/** @param {string | undefined} id */
export function runLink(id) {
  return h("a", { href: address("run", { id }) }, name(id));
}

/**
 * @param {string | undefined} id
 * @param {Node | string} label
 * @param {Record<string, string | number | undefined>} place `run` is needed for an attachment.
 */
export function documentLink(id, label = name(id), place = {}) {
  const run = id?.startsWith("@") ? place.run : undefined;
  return h("a", { href: address("document", { id, ...place, run }) }, label);
}

/**
 * Opens the exact version at the exact place.
 * @param {pb.CitationJson} citation
 * @param {string | undefined} run
 */
export function citationLink(citation, run) {
  const { documentId, sha256, utf8 } = citation;
  const label = h("span", {}, place(citation));
  return documentLink(documentId, label, { sha256, start: utf8?.start ?? 0, end: utf8?.end, run });
}

/** @param {pb.CitationJson} citation */
export function place({ documentId, page, line }) {
  return [name(documentId), page ? `, page ${page}, line ${line}` : `, line ${line}`];
}
