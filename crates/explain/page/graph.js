// The graph after a phase, with what the phase has changed.

import { byId, element, fill, markCurrent, shape } from "./dom.js";
import { ROW_HEIGHT, layOut } from "./layout.js";
import { highlight, row } from "./selection.js";

/** @typedef {import("./data.js").Compilation} Compilation */
/** @typedef {import("./data.js").Form} Form */
/** @typedef {{form: Form, change: "" | "added" | "changed" | "removed"}} Entry */

const MAX_COLUMNS = 60;
const [MIN_ZOOM, MAX_ZOOM] = [0.1, 2];
let zoom = 1;

/**
 * @param {Compilation} compilation
 * @param {(phase: number) => void} choose
 */
export function showPhaseBar(compilation, choose) {
  const buttons = compilation.phases.map(({ name }, phase) => {
    const counts = compare(compilation, phase).counts;
    const signs = [
      ["plus", "+", counts.added],
      ["minus", "−", counts.removed],
      ["tilde", "~", counts.changed],
    ];
    const shown = signs
      .filter((it) => it[2])
      .map(([style, sign, count]) => element("span", `${style}`, `${sign}${count}`));
    const button = element("button", shown.length > 0 || phase === 0 ? "" : "idle", name, ...shown);
    button.title = `${counts.added} nodes added, ${counts.removed} removed, ${counts.changed} changed or moved`;
    button.onclick = () => choose(phase);
    return button;
  });
  fill(byId("phases"), buttons);
}

/**
 * @param {Compilation} compilation
 * @param {number} phase
 */
export function showGraph(compilation, phase) {
  const pane = byId("graph");
  if (compilation.phases.length === 0) {
    byId("graph-summary").textContent = "";
    fill(pane, [element("p", "empty", "These graphs were dropped to save memory. Ask for the method with --method.")]);
    return;
  }
  const { blocks, name } = compilation.phases[phase];
  const { entries, size } = compare(compilation, phase);
  const characterWidth = measureCharacter(pane);
  const views = blocks.map((block) => {
    const rows = (entries.get(block.id) ?? []).map(nodeRow);
    const runs = block.frequency >= 100 ? Math.round(block.frequency) : Number(block.frequency.toPrecision(2));
    const title = element("h4", "", `b${block.id}  ×${runs}${block.loopDepth > 0 ? `  loop ${block.loopDepth}` : ""}`);
    const columns = [title, ...rows].reduce((most, it) => Math.max(most, it.textContent.length), 0);
    const width = Math.ceil(Math.min(columns, MAX_COLUMNS) * characterWidth) + 14;
    const view = element("div", block.loopDepth > 0 ? "block loop" : "block");
    fill(view, [title, ...rows]);
    return { view, box: { block, width, height: (rows.length + 1) * ROW_HEIGHT, x: 0, y: 0, rank: 0 } };
  });
  const drawing = layOut(views.map(({ box }) => box));
  for (const { view, box } of views) {
    view.style.cssText = `left:${box.x}px;top:${box.y}px;width:${box.width}px;height:${box.height}px`;
  }
  const canvas = element("div", "");
  canvas.id = "canvas";
  canvas.style.cssText = `width:${drawing.width}px;height:${drawing.height}px;zoom:${zoom}`;
  fill(pane, [fill(canvas, [drawEdges(drawing), ...views.map(({ view }) => view)])]);
  byId("graph-summary").textContent = `after ${name}: ${size} nodes`;
  markCurrent(byId("phases"), phase);
  highlight(pane);
}

/**
 * Keeps the middle of the view where it is.
 * @param {number} factor
 */
export function zoomGraph(factor) {
  const [pane, before] = [byId("graph"), zoom];
  zoom = Math.min(MAX_ZOOM, Math.max(MIN_ZOOM, zoom * factor));
  const [left, middle] = [pane.scrollLeft, pane.scrollTop + pane.clientHeight / 2];
  document.getElementById("canvas")?.style.setProperty("zoom", String(zoom));
  pane.scrollTo((left * zoom) / before, (middle * zoom) / before - pane.clientHeight / 2);
}

/**
 * The rows of each block, among them those of the nodes that the phase has removed from it.
 * @param {Compilation} compilation
 * @param {number} phase
 */
function compare({ nodes, phases }, phase) {
  const showsStates = /** @type {HTMLInputElement} */ (byId("states")).checked;
  /** @param {number} index */
  const survey = (index) => {
    const listed = phases[index].blocks.flatMap((block) =>
      block.nodes
        .map((it) => nodes[it])
        .filter((form) => showsStates || form.role !== "state")
        .map((form, position) => ({ form, block: block.id, position })),
    );
    return new Map(listed.map((it) => [it.form.id, it]));
  };
  const [before, after] = [survey(Math.max(0, phase - 1)), survey(phase)];
  /** @type {Map<number, Entry[]>} */
  const entries = new Map(phases[phase].blocks.map((block) => [block.id, []]));
  const counts = { added: 0, changed: 0, removed: 0 };
  /** @param {Form} form */
  const essence = (form) => `${form.label} ${form.inputs}`;
  for (const { form, block } of after.values()) {
    const old = before.get(form.id);
    // A pure value has no block of its own, and a block that has joined another has not moved its nodes.
    const hasMoved = old && old.block !== block && form.role !== "value" && entries.has(old.block);
    const change = !old
      ? "added"
      : hasMoved || (old.form !== form && essence(old.form) !== essence(form))
        ? "changed"
        : "";
    entries.get(block)?.push({ form, change });
    if (change) {
      counts[change]++;
    }
  }
  for (const { form, block, position } of [...before.values()].filter((it) => !after.has(it.form.id))) {
    const rows = entries.get(block);
    rows?.splice(Math.min(position, rows.length - 1), 0, { form, change: "removed" });
    counts.removed++;
  }
  return { entries, counts, size: after.size };
}

/** @param {Entry} entry */
function nodeRow({ form, change }) {
  const { id, label, role, inputs, state, stamp, place } = form;
  const operands = inputs.flatMap((input, index) => [
    index === 0 ? " " : ", ",
    typeof input === "number" ? element("span", "input", `%${input}`) : input,
  ]);
  const showsState = state !== null && /** @type {HTMLInputElement} */ (byId("states")).checked;
  const stateLink = showsState ? [" @", element("span", "input", `%${state}`)] : [];
  const made = row(
    { place, node: id, inputs: [...inputs, state] },
    `${role} ${change}`,
    element("span", "aside", `%${id} `),
    element("span", "op", label),
    ...operands,
    ...stateLink,
  );
  made.title = made.textContent + (stamp && ` : ${stamp}`);
  return made;
}

/** @param {ReturnType<typeof layOut>} drawing */
function drawEdges({ width, height, edges }) {
  const tip = { id: "tip", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7 };
  const marker = shape(
    "marker",
    { ...tip, markerUnits: "userSpaceOnUse", orient: "auto" },
    shape("path", { d: "M0 0L8 4L0 8z" }),
  );
  const arrows = edges
    .filter((edge) => edge.hasArrow)
    .map(({ kind, path }) => shape("path", { class: kind, d: path, "marker-end": "url(#tip)" }));
  // Lanes are many, so some hundred pieces share an element.
  const lanes = [];
  for (const kind of ["likely", "rare", "back"]) {
    const pieces = edges.filter((edge) => !edge.hasArrow && edge.kind === kind).map((edge) => edge.path);
    for (let first = 0; first < pieces.length; first += 200) {
      lanes.push(shape("path", { class: kind, d: pieces.slice(first, first + 200).join("") }));
    }
  }
  return fill(shape("svg", { width, height, "aria-hidden": "true" }), [marker, ...lanes, ...arrows]);
}

/** @param {HTMLElement} pane */
function measureCharacter(pane) {
  const context = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  const { fontSize, fontFamily } = getComputedStyle(pane);
  context.font = `${fontSize} ${fontFamily}`;
  return context.measureText("0".repeat(100)).width / 100;
}
