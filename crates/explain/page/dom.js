// Making elements. Strings only ever become text nodes, so nothing in a program can become markup.

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) {
    made.className = className;
  }
  made.append(...children);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {...Node} children
 */
export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, String(value)));
  made.append(...children);
  return made;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Unlike `replaceChildren`, it takes any number.
 * @param {Element} parent
 * @param {Node[]} children
 */
export function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  children.forEach((child) => fragment.append(child));
  parent.replaceChildren(fragment);
  return parent;
}

/**
 * Sets what stands between backquotes as code.
 * @param {string} message
 */
export function prose(message) {
  return message.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));
}

/**
 * Marks one of the buttons in a bar.
 * @param {HTMLElement} bar
 * @param {number} current
 */
export function markCurrent(bar, current) {
  [...bar.children].forEach((button, index) => (button.ariaCurrent = String(index === current)));
}
