/** The public JSON API, and the key that this tab holds. */

/** @import * as pb from "../api-types.js" */

const KEY = "evidenced-key";

export class ApiError extends Error {
  /**
   * @param {string} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export const key = {
  get: () => sessionStorage.getItem(KEY),
  /** @param {string} value */
  set: (value) => sessionStorage.setItem(KEY, value),
};

/**
 * @param {string} service
 * @param {string} name
 */
function method(service, name) {
  /** @param {object} request */
  return async (request) => {
    const held = key.get();
    const response = await fetch(`evidence.v1.${service}Service/${name}`, {
      method: "POST",
      headers: { "content-type": "application/json", ...(held ? { authorization: `Bearer ${held}` } : {}) },
      body: JSON.stringify(request, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
    }).catch(() => {
      throw new ApiError("unavailable", "The server cannot be reached.");
    });
    const body = await response
      .json()
      .catch(() => ({ message: `The server answered with status ${response.status}.` }));
    if (!response.ok) throw new ApiError(body.code ?? "unknown", body.message);
    return body;
  };
}

/** @template Request, Response @typedef {(request: Request) => Promise<Response>} Method */

export const api = {
  /** @type {Method<pb.VerifyClaimsRequestJson, pb.VerifyClaimsResponseJson>} */
  verifyClaims: method("Evidence", "VerifyClaims"),
  /** @type {Method<pb.AskRequestJson, pb.AskResponseJson>} */
  ask: method("Evidence", "Ask"),
  /** @type {Method<pb.SearchRequestJson, pb.SearchResponseJson>} */
  search: method("Evidence", "Search"),
  /** @type {Method<pb.ReadRequestJson, pb.ReadResponseJson>} */
  read: method("Evidence", "Read"),
  /** @type {Method<pb.ReadAttachmentRequestJson, pb.ReadAttachmentResponseJson>} */
  readAttachment: method("Run", "ReadAttachment"),
  /** @type {Method<pb.ListRunsRequestJson, pb.ListRunsResponseJson>} */
  listRuns: method("Run", "ListRuns"),
  /** @type {Method<pb.GetRunRequestJson, pb.GetRunResponseJson>} */
  getRun: method("Run", "GetRun"),
  /** @type {Method<pb.GetReportRequestJson, pb.GetReportResponseJson>} */
  getReport: method("Run", "GetReport"),
  /** @type {Method<pb.ListDocumentsRequestJson, pb.ListDocumentsResponseJson>} */
  listDocuments: method("Catalog", "ListDocuments"),
  /** @type {Method<pb.ListLedgerRequestJson, pb.ListLedgerResponseJson>} */
  listLedger: method("Catalog", "ListLedger"),
};
