import { inspect } from "node:util";

const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null, customInspect: false };
/** How far down a result keeps its shape around a value that JSON cannot hold. It also ends a cycle. */
const KEPT_DEPTH = 3;

/** JSON for a record: it throws where `JSON.stringify` would quietly write `null` or `{}` for a value. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (name, member: unknown) => {
    if (member instanceof Map || member instanceof Set || (typeof member === "number" && !Number.isFinite(member))) {
      throw new TypeError(`JSON cannot hold the value of ${JSON.stringify(name)}`);
    }
    return member instanceof Error ? String(member) : member;
  });
}

/** A tool's result as text. A value that JSON cannot hold, such as a cycle, is written as Node prints it. */
export function toText(result: unknown): string {
  if (typeof result === "string") return result;
  if (result === undefined) return "";
  if (result instanceof Error) return String(result);
  try {
    const salvaged = salvage(result, KEPT_DEPTH);
    return typeof salvaged === "string" ? salvaged : toJson(salvaged);
  } catch {
    return inspect(result, WHOLE);
  }
}

/** Prints only the parts that JSON cannot hold, so that the server still sees a member such as `success`. */
function salvage(value: unknown, depth: number): unknown {
  if (fitsJson(value)) return value;
  if (depth === 0 || typeof value !== "object" || value === null || value instanceof Set) return inspect(value, WHOLE);
  if (Array.isArray(value)) return value.map((item) => salvage(item, depth - 1));
  const members: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  return Object.fromEntries(members.map(([name, member]) => [String(name), salvage(member, depth - 1)]));
}

function fitsJson(value: unknown): boolean {
  try {
    toJson(value);
    return typeof value !== "function" && typeof value !== "symbol";
  } catch {
    return false;
  }
}
