/** Examples that make the point in one click. Their verdicts come from the server like any other. */

/** @import { SourceJson } from "../../api-types.js" */

const TERMS = [
  {
    id: "loan-terms",
    text:
      "Cameras 📷 can be borrowed for up to 3 days. Guests may not take drones off campus.\n" +
      "The borrower’s deposit is 150 euros.\n\nCamera\nLate fee: 5 euros a day.\n\nTripod\nLate fee: 5 euros a day.",
  },
];

/** @typedef {{sources: SourceJson[], answer: string, isList: boolean, repair: boolean}} Verification */

/** @type {(answer: string, isList?: boolean) => Verification} */
const quoting = (answer, isList = false) => ({ sources: TERMS, answer, isList, repair: false });

/** @type {Record<string, Verification>} */
export const VERIFICATIONS = {
  "A changed number": quoting(
    'The terms say that cameras "can be borrowed for up to 8 days", and that the "deposit is 150 euros".',
  ),
  "A dropped “not”": quoting('Good news: "Guests may take drones off campus."'),
  "Curly quotes": quoting('It says: "The borrower\'s deposit is 150 euros."'),
  "A repeated quote": quoting("Late fee: 5 euros a day.", true),
};

const POLICIES = [
  { id: "deposits", text: "A deposit is refunded within a week of the return." },
  { id: "insurance-old", text: "Insurance is included in every loan.", outdated: true },
  { id: "opening-hours", text: "The desk is open on weekdays from 9 to 5." },
];

/** @type {Record<string, {query: string, sources: SourceJson[]}>} */
export const QUESTIONS = {
  "Evidence found": { query: "deposit refund", sources: POLICIES },
  "Only an outdated version": { query: "insurance", sources: POLICIES },
  "One of two terms": { query: "deposit weekdays", sources: POLICIES },
  "A synonym that it misses": { query: "reimbursed", sources: POLICIES },
};
