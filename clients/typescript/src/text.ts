import { inspect } from "node:util";

const WHOLE = { depth: null, maxArrayLength: null, maxStringLength: null, customInspect: false };

/** JSON for a record: it throws where `JSON.stringify` would quietly write `null` or `{}` for a value. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (name, member: unknown) => {
    if (member instanceof Map || member instanceof Set || (typeof member === "number" && !Number.isFinite(member))) {
      throw new TypeError(`JSON cannot hold the value of ${JSON.stringify(name)}`);
    }
    return member;
  });
}

/** A tool's result as text. One that JSON cannot hold, such as a cycle, is written as Node prints it. */
export function toText(result: unknown): string {
  if (typeof result === "string") return result;
  if (result === undefined) return "";
  try {
    return toJson(result);
  } catch {
    return inspect(result, WHOLE);
  }
}
