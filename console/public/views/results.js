/** The checked replies of a transcript, a log or an answer: the flagged ones first, and the totals. */

import { ApiError, api } from "../api.js";
import { div, fill, h } from "../dom.js";
import { parse } from "../log/json.js";
import { ARGUMENTS, citedIn, lastQuestion, messagesOf } from "../log/messages.js";
import { load } from "./loading.js";
import { button, count, expandable } from "./parts.js";
import { isUnsupported, replyBadge, replyView, tallied, verdictOf } from "./reply.js";

/** @import * as pb from "../../api-types.js" */
/** @import { LogRecord } from "../log/records.js" */
/** @typedef {{replies: number, flagged: number, tally: import("./reply.js").Tally, isWhole: boolean}} Totals */

/** As many requests as a browser sends to one server at a time. */
const BATCH = 6;
const SHOWN_AT_ONCE = 10;

/**
 * @param {pb.SourceJson[]} sources
 * @param {string} answer
 */
export async function answerResult(sources, answer) {
  const { mentions = [] } = await api.checkReply({ sources, reply: answer });
  /** @param {pb.CitationJson} citation */
  const find = ({ documentId }) => ({ text: sources.find(({ id }) => id === documentId)?.text });
  const totals = { replies: 1, flagged: Number(mentions.some(isUnsupported)), tally: tallied(mentions), isWhole: true };
  return div("stack", headline(totals), replyCard("The answer", mentions, replyView(answer, mentions, { find })));
}

/**
 * Shows the first replies at once, and adds the others as they are checked.
 * @param {LogRecord[]} records
 * @param {AbortSignal} signal
 */
export async function logResult(records, signal) {
  const [top, progress, rest] = [h("div"), h("p", { class: "quiet small" }), h("div", { hidden: true })];
  const [flagged, passed, unread] = [growingList(), growingList(), growingList()];
  const summary = h("summary");
  const others = h("details", { class: "others" }, summary, passed.element);
  const problems = div("notice doubt stack tight unread", h("strong", {}, "Not checked"), unread.element);
  const tally = tallied([]);
  let [done, conversationCount] = [0, 0];

  /** @param {Awaited<ReturnType<typeof check>>} outcome */
  function add({ record: { place, json }, conversations, cause }) {
    if (cause) unread.add(() => h("p", { class: "text" }, `${place}: ${cause}`));
    conversationCount += conversations.length;
    for (const [index, { replies = [] }] of conversations.entries()) {
      const isAlone = conversations.length === 1;
      const where = [records.length > 1 && place, !isAlone && `conversation ${index + 1}`].filter(Boolean);
      for (const reply of replies) {
        tallied(reply.mentions ?? [], tally);
        const title = [...where, `message ${reply.message ?? 0}`].join(", ");
        const card = () => transcriptCard(title, reply, isAlone ? messagesOf(parse(json)) : []);
        (reply.mentions?.some(isUnsupported) ? flagged : passed).add(card);
      }
    }
  }

  async function checkBatch() {
    const outcomes = await Promise.all(records.slice(done, done + BATCH).map(check));
    outcomes.forEach(add);
    done += outcomes.length;
    const [replies, isDone] = [flagged.size() + passed.size(), done === records.length];
    fill(top, headline({ replies, flagged: flagged.size(), tally, isWhole: isDone && !unread.size() }));
    fill(
      progress,
      `Checked ${repliesCount(replies)} in ${count(conversationCount, "conversation")}`,
      isDone ? "." : ` so far, with ${count(records.length - done, "record")} to go.`,
      unread.size() > 0 && ` ${count(unread.size(), "record")} could not be read.`,
    );
    fill(summary, `${repliesCount(passed.size())} not flagged`);
    progress.hidden = replies === 1 && records.length === 1;
    [problems.hidden, others.hidden] = [!unread.size(), !passed.size()];
    if (isDone && !flagged.size()) others.open = true;
  }

  await checkBatch();
  if (done < records.length) {
    rest.hidden = false;
    load(rest, async () => {
      while (done < records.length && !signal.aborted) await checkBatch();
      rest.hidden = true;
      return h("span");
    });
  }
  // A screen reader would otherwise announce each batch.
  progress.ariaLive = flagged.element.ariaLive = others.ariaLive = "off";
  return div("stack", top, progress, rest, problems, flagged.element, others);
}

/**
 * A record that the server refuses takes no other with it.
 * @param {LogRecord} record
 */
async function check(record) {
  try {
    const { conversations = [] } = await api.checkTranscript({ recordJson: record.json });
    return { record, conversations };
  } catch (error) {
    if (!(error instanceof ApiError) || error.code !== "invalid_argument") throw error;
    return { record, conversations: [], cause: error.message };
  }
}

/** @param {number} number */
function repliesCount(number) {
  return `${number.toLocaleString()} ${number === 1 ? "reply" : "replies"}`;
}

/** @param {Totals} totals */
function headline(totals) {
  const { tone } = verdictOf(totals.tally);
  return h("h2", { class: `notice ${tone === "good" && !totals.isWhole ? "doubt" : tone}` }, headlineText(totals));
}

/** @param {Totals} totals */
function headlineText({ replies, flagged, tally, isWhole }) {
  const { tone, label } = verdictOf(tally);
  const all = tally.good + tally.bad + tally.doubt;
  const share = `${tally[tone].toLocaleString()} of ${count(all, "mention")}`;
  if (!replies) return "Nothing was checked: no reply of the assistant was found";
  if (!all) return "Nothing to check, which is not a pass";
  if (flagged && replies > 1) return `${flagged.toLocaleString()} of ${repliesCount(replies)} flagged`;
  if (flagged) return `Caught: ${share} unsupported`;
  if (!isWhole) return "Partly checked: nothing is flagged in the replies that were read";
  if (tally.warnings) return `Warning: ${tally.warnings.toLocaleString()} of ${count(all, "mention")} doubtful`;
  return tone === "good" ? `Supported: ${share} borne out` : `${label}: the evidence cannot settle ${share}`;
}

/**
 * @param {string} title
 * @param {pb.MentionJson[]} mentions
 * @param {...(Node | "")} children
 */
function replyCard(title, mentions, ...children) {
  return h("article", { class: "card" }, div("row", h("h3", {}, title), replyBadge(mentions)), ...children);
}

/**
 * @param {string} title
 * @param {pb.CheckedReplyJson} checked
 * @param {import("../log/json.js").Members[]} messages
 */
function transcriptCard(title, { message = 0, reply = "", mentions = [] }, messages) {
  const seen = messages.slice(0, message + 1);
  /** @param {pb.CitationJson} citation */
  const find = (citation) => {
    const { call, text } = citedIn(seen, citation);
    const [, role, number] = /^(user|system) (\d+)$/.exec(citation.documentId ?? "") ?? [];
    const part = citation.documentId?.endsWith(ARGUMENTS) ? "Arguments of " : "Result of ";
    if (call) return { label: [part, h("code", {}, expandable(call))], text };
    return {
      label: role ? [role === "user" ? `The user, in message ${number}` : "The system prompt"] : undefined,
      text,
    };
  };
  const question = lastQuestion(seen);
  return replyCard(
    title.charAt(0).toUpperCase() + title.slice(1),
    mentions,
    question && h("p", { class: "quiet text" }, h("strong", {}, "User: "), expandable(question)),
    replyView(reply, mentions, { find }),
  );
}

/** A list that lays out only as many of its items as are asked for. */
function growingList() {
  /** @type {(() => Node)[]} */
  const items = [];
  const list = div("stack");
  let wanted = SHOWN_AT_ONCE;
  const more = button("", () => {
    wanted += SHOWN_AT_ONCE;
    draw();
  });
  const element = h("div", { class: "stack", hidden: true }, list, div("row", more));

  function draw() {
    list.append(...items.slice(list.childElementCount, wanted).map((item) => item()));
    element.hidden = false;
    /** @type {HTMLElement} */ (more.parentElement).hidden = items.length <= wanted;
    more.textContent = `Show more (${Math.max(0, items.length - wanted).toLocaleString()} left)`;
  }

  /** @param {() => Node} item */
  function add(item) {
    items.push(item);
    draw();
  }

  return { element, add, size: () => items.length };
}
