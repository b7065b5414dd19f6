export type * from "./generated/evidence/v1/catalog_service_pb.js";
export type * from "./generated/evidence/v1/claim_pb.js";
export type * from "./generated/evidence/v1/conclusion_pb.js";
export type * from "./generated/evidence/v1/document_pb.js";
export type * from "./generated/evidence/v1/effect_pb.js";
export type * from "./generated/evidence/v1/evidence_service_pb.js";
export type * from "./generated/evidence/v1/report_pb.js";
export type * from "./generated/evidence/v1/run_service_pb.js";
