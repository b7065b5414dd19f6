// What became of a reply that went through the gateway.

import { badge } from "./parts.js";

/** @type {Record<string, [Parameters<typeof badge>[0], string]>} */
const BADGES = {
  DELIVERY_PASSED: ["good", "Passed"],
  DELIVERY_CORRECTED: ["doubt", "Corrected"],
  DELIVERY_FAULTY: ["bad", "Delivered with a fault"],
  DELIVERY_BLOCKED: ["bad", "Blocked"],
};

/**
 * @param {string | undefined} delivery
 * @param {number} [replies]
 */
export function deliveryBadge(delivery, replies) {
  const [tone, text] = BADGES[delivery ?? ""] ?? ["plain", "Unchecked"];
  return badge(tone, replies ? `${text}: ${replies}` : text);
}
