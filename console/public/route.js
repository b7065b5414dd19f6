/** Addresses. All that a page shows follows from its fragment, so any link can be shared, and none reaches a log. */

/**
 * @typedef {object} Visit
 * @property {Partial<Record<string, string>>} parameters
 * @property {AbortSignal} signal Aborted when the page is left.
 */

/**
 * @param {string} page
 * @param {Record<string, string | number | undefined>} parameters Empty ones are left out.
 */
export function address(page, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `#/${page}${query && `?${query}`}`;
}

export function current() {
  const [, page, query] = /^#\/([a-z]*)(?:\?(.*))?$/s.exec(location.hash) ?? [];
  return { page: page || "verify", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

const LONGEST_SHARED_CHARS = 8000;

/**
 * Keeps a form's content in the address, if it is short enough for a link.
 * @param {string} page
 * @param {object} content
 */
export function remember(page, content) {
  const text = JSON.stringify(content);
  history.replaceState(null, "", address(page, { content: text.length <= LONGEST_SHARED_CHARS ? text : undefined }));
}

/**
 * What a form starts with: a link's content, or else the preset that it names, or else the first.
 * @template {object} Content
 * @param {Visit["parameters"]} parameters
 * @param {Record<string, Content>} presets
 * @returns {{preset: string | undefined, content: Content}}
 */
export function recall(parameters, presets) {
  const names = Object.keys(presets);
  const preset = names.find((name) => name === parameters.preset) ?? names[0] ?? "";
  const content = { ...presets[preset], ...JSON.parse(parameters.content ?? "{}") };
  return { preset: parameters.content ? undefined : preset, content };
}
