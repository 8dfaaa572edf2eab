// Every row of every pane has a subject. Selecting one lights up the rows whose subjects belong with it.

import { chainOf, data, describePlace } from "./data.js";
import { byId, element } from "./dom.js";

/**
 * A source line has a method and a line, and a bytecode a bci too. Whatever is compiled has a place.
 * @typedef {object} Subject
 * @property {number} [method]
 * @property {number | null} [line]
 * @property {number} [bci]
 * @property {number | null} [place]
 * @property {number | null} [node]
 * @property {(number | string | null)[]} [inputs] Of a node in the graph.
 */

export const PANES = ["source", "bytecode", "graph", "code", "drawer"].map(byId);

/** @type {WeakMap<Element, Subject>} */
const subjects = new WeakMap();
/** @type {{row: Element, subject: Subject} | null} */
let selected = null;

/**
 * @param {Subject} subject
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function row(subject, className, ...children) {
  const made = element("div", `row ${className}`, ...children);
  made.role = "option";
  subjects.set(made, subject);
  return made;
}

/** @param {Element} pane */
export function rowsOf(pane) {
  return [...pane.querySelectorAll(".row")];
}

/** @param {Element | null | undefined} chosen */
export function select(chosen) {
  selected?.row.removeAttribute("aria-selected");
  selected = chosen ? { row: chosen, subject: subjects.get(chosen) ?? {} } : null;
  chosen?.setAttribute("aria-selected", "true");
  PANES.forEach(highlight);
  const { method, line, place } = selected?.subject ?? {};
  const frames = chainOf(place).map((frame) => `${data.methods[frame.method].name} (${describePlace(frame)})`);
  const own = method === undefined ? "" : `${data.methods[method].name}, line ${line ?? "unknown"}`;
  byId("status").textContent = own || frames.join(" ← ");
  reveal(chosen);
}

/** @param {number} node */
export function selectNode(node) {
  select(rowsOf(byId("graph")).find((it) => subjects.get(it)?.node === node));
}

/**
 * Selects the row that lies some steps from the selected or the first lit one.
 * @param {Element[]} rows
 * @param {number} step
 */
export function selectNext(rows, step) {
  const current = rows.findIndex((it) => it === selected?.row);
  const first = rows.find((it) => it.classList.contains("lit")) ?? rows[0];
  select(current < 0 ? first : rows.at((current + step) % rows.length));
}

/**
 * Brings a pane up to date with the selection.
 * @param {HTMLElement} pane
 */
export function highlight(pane) {
  const rows = rowsOf(pane);
  const chosen = selected?.subject ?? {};
  const belongs = belongingTo(chosen);
  const hasNode = isSet(chosen.node) && rows.some((it) => subjects.get(it)?.node === chosen.node);
  const innermost = chainOf(chosen.place)[0]?.method;
  let focus;
  for (const it of rows) {
    const subject = subjects.get(it) ?? {};
    const isLit = hasNode ? subject.node === chosen.node : belongs(subject);
    it.classList.toggle("lit", isLit);
    it.classList.toggle("related", hasNode && !isLit && isLinked(chosen, subject));
    if (isLit && (!focus || (subject.method === innermost && subjects.get(focus)?.method !== innermost))) {
      focus = it;
    }
  }
  if (!pane.contains(selected?.row ?? null)) {
    reveal(focus);
  }
}

/**
 * Scrolls a row to the middle of its pane, unless it can be seen.
 * @param {Element | null | undefined} target
 */
export function reveal(target) {
  const pane = PANES.find((it) => it.contains(target ?? null));
  if (!target || !pane) {
    return;
  }
  const [box, view] = [target.getBoundingClientRect(), pane.getBoundingClientRect()];
  const header = pane.classList.contains("listing") ? 22 : 0;
  if (box.top < view.top + header || box.bottom > view.top + pane.clientHeight) {
    pane.scrollTop += box.top - view.top - view.height / 3;
  }
  if (pane.id === "graph" && (box.left < view.left || Math.min(box.right, box.left + 300) > view.right)) {
    pane.scrollLeft += box.left - view.left - 40;
  }
}

/**
 * What is inlined at a call belongs to the line and the bytecode of that call.
 * @param {Subject} chosen
 * @returns {(other: Subject) => boolean}
 */
function belongingTo(chosen) {
  /** @type {(text: Subject, frame: Subject) => boolean} */
  const covers = (text, frame) =>
    text.method === frame.method &&
    (isSet(text.bci) && isSet(frame.bci) ? text.bci === frame.bci : isSet(text.line) && text.line === frame.line);
  if (isSet(chosen.method)) {
    return (other) => (isSet(other.method) ? [other] : chainOf(other.place)).some((frame) => covers(chosen, frame));
  }
  const frames = chainOf(chosen.place);
  return (other) =>
    isSet(other.method) ? frames.some((frame) => covers(other, frame)) : chainOf(other.place).includes(frames[0]);
}

/**
 * Whether one node is an input of the other.
 * @param {Subject} a
 * @param {Subject} b
 */
function isLinked(a, b) {
  return Boolean(a.inputs && b.inputs && (a.inputs.includes(b.node ?? "") || b.inputs.includes(a.node ?? "")));
}

/** @param {unknown} value */
function isSet(value) {
  return value !== undefined && value !== null;
}
