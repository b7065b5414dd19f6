/** Building elements. A string only ever becomes a text node, so other people's text stays text. */

/** @typedef {Node | string | number | false | undefined | null} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | EventListener>} attributes A function is a listener.
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child || child === 0) element.append(typeof child === "number" ? String(child) : child);
  }
}

/**
 * @param {string} className
 * @param {...(Child | Child[])} children
 */
export function div(className, ...children) {
  return h("div", { class: className }, ...children);
}

/**
 * A form that never navigates.
 * @param {string} className
 * @param {() => void} submit
 * @param {...(Child | Child[])} children
 */
export function form(className, submit, ...children) {
  /** @param {Event} event */
  const listener = (event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { class: className, submit: listener }, ...children);
}
