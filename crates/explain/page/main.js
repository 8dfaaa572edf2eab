// Which compilation, phase and tab are shown, and what the mouse and the keys do.

import { data } from "./data.js";
import { byId, element, fill } from "./dom.js";
import { TABS, showDrawer } from "./drawer.js";
import { showGraph, showPhaseBar, zoomGraph } from "./graph.js";
import { showListings } from "./listings.js";
import { goToMatch, search, searchField } from "./search.js";
import { PANES, rowsOf, select, selectNext, selectNode } from "./selection.js";

const ZOOM_STEP = 1.25;
const chooser = /** @type {HTMLSelectElement} */ (byId("compilation"));
const view = { compilation: data.compilations[0], phase: 0, tab: 0 };

/** @type {Record<string, () => void>} */
const KEYS = {
  ArrowLeft: () => choosePhase(view.phase - 1),
  ArrowRight: () => choosePhase(view.phase + 1),
  ArrowUp: () => moveInPane(-1),
  ArrowDown: () => moveInPane(1),
  k: () => moveInPane(-1),
  j: () => moveInPane(1),
  n: goToChange,
  "[": () => chooseCompilation(chooser.selectedIndex - 1),
  "]": () => chooseCompilation(chooser.selectedIndex + 1),
  "/": () => searchField.select(),
  "?": () => byId("keys").click(),
  "+": () => zoomGraph(ZOOM_STEP),
  "=": () => zoomGraph(ZOOM_STEP),
  "-": () => zoomGraph(1 / ZOOM_STEP),
  d: () => chooseTab((view.tab + 1) % TABS.length),
  s: () => byId("states").click(),
  t: toggleTheme,
  ...Object.fromEntries([0, 1, 2, 3].map((pane) => [pane + 1, () => fold(PANES[pane])])),
};

byId("theme").onclick = toggleTheme;
if (data.compilations.length > 0) {
  connectControls();
  connectPanes();
  chooseCompilation(0);
} else {
  fill(byId("source"), [element("p", "empty", "None of the reported methods was optimized.")]);
}

function connectControls() {
  fill(
    chooser,
    data.compilations.map(({ id, title, share }) => new Option(`${share}  ${title}  (#${id})`)),
  );
  fill(
    byId("tabs"),
    TABS.map(([name], tab) => Object.assign(element("button", "", name), { onclick: () => chooseTab(tab) })),
  );
  chooser.onchange = () => chooseCompilation(chooser.selectedIndex);
  searchField.oninput = search;
  byId("next-change").onclick = goToChange;
  byId("zoom-in").onclick = KEYS["+"];
  byId("zoom-out").onclick = KEYS["-"];
  byId("states").onchange = () => {
    showPhaseBar(view.compilation, choosePhase);
    choosePhase(view.phase);
  };
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      searchField.blur();
      select(null);
    } else if (event.target === searchField) {
      if (event.key === "Enter") {
        goToMatch(event.shiftKey ? -1 : 1);
      }
    } else if (
      event.target !== chooser &&
      Object.hasOwn(KEYS, event.key) &&
      !event.ctrlKey &&
      !event.metaKey &&
      !event.altKey
    ) {
      event.preventDefault();
      KEYS[event.key]();
    }
  });
}

function connectPanes() {
  for (const pane of PANES) {
    pane.parentElement?.querySelector("[data-fold]")?.addEventListener("click", () => fold(pane));
    pane.onclick = (event) => {
      const target = /** @type {Element} */ (event.target);
      if (target.matches(".input")) {
        selectNode(Number(target.textContent.slice(1)));
      } else if (target.closest(".row")) {
        select(target.closest(".row"));
      }
    };
  }
  const graph = byId("graph");
  graph.onpointerdown = (event) => {
    if (event.pointerType === "mouse" && /** @type {Element} */ (event.target).closest("svg, h4")) {
      graph.setPointerCapture(event.pointerId);
    }
  };
  graph.onpointermove = (event) =>
    graph.hasPointerCapture(event.pointerId) && graph.scrollBy(-event.movementX, -event.movementY);
  graph.addEventListener(
    "wheel",
    (event) => {
      if (event.ctrlKey) {
        event.preventDefault();
        zoomGraph(event.deltaY < 0 ? 1.1 : 1 / 1.1);
      }
    },
    { passive: false },
  );
}

/**
 * Starts at its hottest instruction.
 * @param {number} index
 */
function chooseCompilation(index) {
  if (index in data.compilations) {
    chooser.selectedIndex = index;
    view.compilation = data.compilations[index];
    view.phase = view.compilation.phases.length - 1;
    document.title = `${view.compilation.title} · calix explain`;
    select(null);
    showListings(view.compilation);
    showPhaseBar(view.compilation, choosePhase);
    showGraph(view.compilation, view.phase);
    chooseTab(view.tab);
    PANES.forEach((pane) => pane.scrollTo(0, 0));
    const samples = view.compilation.code.map((instruction) => instruction.samples);
    select(rowsOf(byId("code"))[samples.indexOf(samples.reduce((most, count) => Math.max(most, count), 1))]);
  }
}

/** @param {number} phase */
function choosePhase(phase) {
  if (phase in view.compilation.phases) {
    view.phase = phase;
    showGraph(view.compilation, phase);
    search();
  }
}

/** @param {number} tab */
function chooseTab(tab) {
  view.tab = tab;
  showDrawer(view.compilation, tab);
  search();
}

/** @param {number} step */
function moveInPane(step) {
  const pane = PANES.find((it) => it === document.activeElement) ?? PANES[0];
  pane.focus();
  selectNext(rowsOf(pane), step);
}

function goToChange() {
  selectNext([...byId("graph").querySelectorAll(".added, .changed, .removed")], 1);
}

/** @param {HTMLElement} pane */
function fold(pane) {
  pane.parentElement?.classList.toggle("folded");
}

function toggleTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
}
