import { fromBinary } from "@bufbuild/protobuf";
import { StringValueSchema } from "@bufbuild/protobuf/wkt";
import type { Code, ConnectError } from "@connectrpc/connect";

import type { ErrorReasonJson } from "./pb.js";

/** A call to the server failed. A refused proposal or an unsupported claim is not an error. */
export class EvidencedError extends Error {
  override readonly name = "EvidencedError";
  readonly code: Code;
  /** The reason in the server's ErrorInfo. Undefined when the error did not come from the server. */
  readonly reason: ErrorReasonJson | undefined;

  constructor(cause: ConnectError) {
    super(cause.message, { cause });
    this.code = cause.code;
    this.reason = reasonOf(cause);
  }
}

function reasonOf(error: ConnectError): ErrorReasonJson | undefined {
  for (const detail of error.details) {
    if ("type" in detail && detail.type === "google.rpc.ErrorInfo") {
      // The reason is string field 1, as in StringValue, which spares a copy of Google's protos.
      return fromBinary(StringValueSchema, detail.value).value as ErrorReasonJson;
    }
  }
  return undefined;
}
