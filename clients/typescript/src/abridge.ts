// Shortens a result that is too large to record. The server tells from a result how its action ended. So JSON stays
// JSON with its short members, such as `success`, and a text keeps its first and last lines.

import { Code } from "@connectrpc/connect";

import { EvidencedError } from "./error.js";

const KEPT_CHARS = 200_000;
const CHARS_PER_ENTRY = 200;
const GAP = "[left out: too large to record]";
const PROXY_CODES = new Set([Code.InvalidArgument, Code.OutOfRange, Code.ResourceExhausted]);

export function isTooLarge(error: unknown): error is EvidencedError {
  if (!(error instanceof EvidencedError)) return false;
  return error.reason === undefined ? PROXY_CODES.has(error.code) : error.reason === "ERROR_REASON_LIMIT_EXCEEDED";
}

/** Sends the whole text or, if that is refused for its size, an abridged one. */
export async function sendFitting<Reply>(send: (text: string) => Promise<Reply>, text: string): Promise<Reply> {
  try {
    return await send(text);
  } catch (error) {
    if (!isTooLarge(error) || text.length <= KEPT_CHARS) throw error;
    return await send(abridge(text, KEPT_CHARS));
  }
}

function abridge(text: string, room: number): string {
  if (text.length <= room) return text;
  const value = parsed(text);
  if (typeof value === "object") return JSON.stringify(shrink(value, room));
  const half = Math.floor(room / 2);
  return `${text.slice(0, half)}\n${GAP}\n${text.slice(-half)}`;
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function shrink(value: unknown, room: number): unknown {
  // An MCP result holds JSON in a string.
  if (typeof value === "string") return abridge(value, room);
  // Parsing has rounded it, and the record must not hold a number that the tool never gave.
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) return GAP;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) {
    const [items, share] = ends<unknown>(value, room, GAP);
    return items.map((item) => shrink(item, share));
  }
  const [members, share] = ends<[string, unknown]>(Object.entries(value), room, [GAP, null]);
  return Object.fromEntries(members.map(([name, member]) => [abridge(name, share), shrink(member, share)]));
}

/** The first and last entries that fit in `room`, and the room for each. */
function ends<Entry>(entries: Entry[], room: number, gap: Entry): [Entry[], number] {
  const half = Math.floor(room / CHARS_PER_ENTRY / 2);
  const kept =
    entries.length > 2 * half ? [...entries.slice(0, half), gap, ...entries.slice(entries.length - half)] : entries;
  return [kept, Math.max(room / (kept.length + 1), CHARS_PER_ENTRY)];
}
