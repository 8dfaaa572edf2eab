// The tabs below the panes: remarks, the inlining tree, escape paths and the timeline.

import { data, describePlace } from "./data.js";
import { byId, element, fill, markCurrent, prose, shape } from "./dom.js";
import { isNews, sign } from "./listings.js";
import { highlight, row } from "./selection.js";

/** @typedef {import("./data.js").Compilation} Compilation */
/** @typedef {import("./data.js").Remark} Remark */

/** @type {[string, (compilation: Compilation) => Element[]][]} */
export const TABS = [
  ["Remarks", allRemarks],
  ["Inlining", inliningTree],
  ["Allocations", escapePaths],
  ["Timeline", timeline],
];
const CALLS = ["inlined", "not-inlined", "intrinsic", "guest-inlined", "guest-not-inlined", "java-call"];
const LANES = [
  ["Compilations", "compiled"],
  ["OSR entries", "osr"],
  ["Deoptimizations", "deoptimized", "invalidated"],
];

/**
 * @param {Compilation} compilation
 * @param {number} tab
 */
export function showDrawer(compilation, tab) {
  const rows = TABS[tab][1](compilation);
  fill(byId("drawer"), rows.length > 0 ? rows : [element("p", "empty", "None in this compilation.")]).scrollTop = 0;
  markCurrent(byId("tabs"), tab);
  highlight(byId("drawer"));
}

/**
 * Costs come first, and of those the ones where most time is spent.
 * @param {Compilation} compilation
 */
function allRemarks({ remarks, code }) {
  /** @type {Map<number | null, number>} */
  const samples = new Map();
  code.forEach(({ place, samples: count }) => samples.set(place, (samples.get(place) ?? 0) + count));
  /** @param {Remark} remark */
  const time = (remark) => samples.get(remark.place) ?? 0;
  const distinct = new Map(remarks.filter(isNews).map((it) => [`${it.place} ${it.message}`, it]));
  const ordered = [...distinct.values()].sort((a, b) => Number(b.isCost) - Number(a.isCost) || time(b) - time(a));
  return ordered.map((remark) => entry(remark.place, [remark], remark.message, 0));
}

/**
 * The builder inlines depth first, so its remarks come in the order of the tree.
 * @param {Compilation} compilation
 */
function inliningTree({ remarks }) {
  const calls = remarks.filter((remark) => CALLS.includes(remark.kind));
  return calls.map((remark) => entry(remark.place, [remark], remark.message, remark.depth));
}

/** @param {Compilation} compilation */
function escapePaths({ remarks }) {
  return remarks
    .filter((remark) => remark.kind.startsWith("allocation"))
    .flatMap((remark) => [
      entry(remark.place, [remark], remark.causes.length > 0 ? `${remark.headline}:` : remark.message, 0),
      ...remark.causes.map(({ place, text }) => entry(place, [], `↳ ${text}`, 1)),
    ]);
}

/** @param {Compilation} compilation */
function timeline({ title }) {
  const method = title.split(",")[0];
  const own = data.timeline.filter((moment) => moment.title?.split(",")[0] === method);
  const lanes = LANES.map(([name, ...kinds]) => {
    /** @type {(moments: typeof own, className: string) => Element} */
    const ticks = (moments, className) => {
      const times = moments.filter((moment) => kinds.includes(moment.kind)).map((moment) => moment.milliseconds);
      return shape("path", { class: className, d: times.map((time) => `M${time} 0v1`).join("") });
    };
    const view = {
      viewBox: `0 0 ${data.milliseconds} 1`,
      preserveAspectRatio: "none",
      role: "img",
      "aria-label": name,
    };
    return element(
      "div",
      "lane",
      element("span", "where", name),
      shape("svg", view, ticks(data.timeline, ""), ticks(own, "own")),
    );
  });
  const marks = [0, 0.25, 0.5, 0.75, 1].map((share) =>
    element("span", "", `${Math.round(share * data.milliseconds)} ms`),
  );
  const axis = element(
    "div",
    "lane",
    element("span", "where", "Bold: this method's"),
    element("div", "axis", ...marks),
  );
  const rows = own
    .sort((a, b) => a.milliseconds - b.milliseconds)
    .map((moment) =>
      row(
        {},
        "",
        element("span", "where", `${moment.milliseconds.toFixed(1)} ms`),
        element("span", "text", `#${moment.compilation} ${moment.title}: `, ...prose(moment.text ?? "")),
      ),
    );
  return [...lanes, axis, ...rows];
}

/**
 * @param {number} place
 * @param {Remark[]} remarks
 * @param {string} message
 * @param {number} depth
 */
function entry(place, remarks, message, depth) {
  const text = element("span", "text", ...prose(message));
  text.style.setProperty("--depth", String(depth));
  return row({ place }, "", element("span", "where", describePlace(data.places[place])), sign(remarks), text);
}
