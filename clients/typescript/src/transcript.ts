import { toJson } from "./text.js";

/** A list of messages, or a request body, of OpenAI's Chat Completions or Responses API or of Anthropic's Messages. */
export type Transcript = object;

/** What a request shows the model. Its other members may hold keys. */
const SHOWN = [
  "messages",
  "input",
  "system",
  "instructions",
  "functions",
  "previous_response_id",
  "conversation",
  "prompt",
  "web_search_options",
];
/** The members by which the server knows a tool. The rest of a hosted MCP server's include its credentials. */
const TOOL_MEMBERS = ["type", "name", "description", "annotations", "function", "custom", "tools"];

export function transcriptJson(transcript: Transcript, tools?: readonly object[]): string {
  const body: { messages?: unknown; tools?: readonly object[] | null } = Array.isArray(transcript)
    ? { messages: transcript }
    : transcript;
  return toJson({ ...pick(body, SHOWN), tools: (tools ?? body.tools)?.map((tool) => pick(tool, TOOL_MEMBERS)) });
}

function pick(value: object, names: string[]): object {
  return Object.fromEntries(names.map((name) => [name, (value as Record<string, unknown>)[name]]));
}
