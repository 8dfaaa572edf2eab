// Search in the rows of all panes.

import { byId } from "./dom.js";
import { PANES, rowsOf, select } from "./selection.js";

export const searchField = /** @type {HTMLInputElement} */ (byId("search"));
/** @type {Element[]} */
let matches = [];
let currentMatch = -1;

/** Marks the rows that hold the text. Call it whenever rows are replaced, too. */
export function search() {
  const text = searchField.value.toLowerCase();
  matches.forEach((match) => match.classList.remove("match"));
  matches = text ? PANES.flatMap(rowsOf).filter((it) => it.textContent.toLowerCase().includes(text)) : [];
  matches.forEach((match) => match.classList.add("match"));
  currentMatch = -1;
  byId("found").textContent = text && `${matches.length} found`;
}

/** @param {1 | -1} step */
export function goToMatch(step) {
  if (matches.length > 0) {
    currentMatch =
      currentMatch < 0 && step < 0 ? matches.length - 1 : (currentMatch + step + matches.length) % matches.length;
    select(matches[currentMatch]);
    byId("found").textContent = `${currentMatch + 1} of ${matches.length}`;
  }
}
