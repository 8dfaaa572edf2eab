// The panes of source, bytecode and machine code.

import { chainOf, data } from "./data.js";
import { byId, element, fill } from "./dom.js";
import { row } from "./selection.js";

/** @param {import("./data.js").Compilation} compilation */
export function showListings({ root, remarks, code }) {
  const methods = [...new Set([root, ...remarks.flatMap((remark) => remark.inlined ?? [])])];
  /** By method and line; a call has the samples of what is inlined there. @type {Map<string, number>} */
  const samples = new Map();
  for (const instruction of code.filter((it) => it.samples > 0)) {
    for (const key of new Set(chainOf(instruction.place).map(({ method, line }) => `${method}:${line}`))) {
      samples.set(key, (samples.get(key) ?? 0) + instruction.samples);
    }
  }
  /** @type {Map<string, import("./data.js").Remark[]>} */
  const remarksOfLine = new Map();
  for (const remark of remarks.filter(isNews)) {
    const { method, line } = data.places[remark.place];
    remarksOfLine.set(`${method}:${line}`, [...(remarksOfLine.get(`${method}:${line}`) ?? []), remark]);
  }
  const total = code.reduce((sum, it) => sum + it.samples, 0);

  /** @param {number} method */
  const sourceRows = (method) => {
    const all = data.methods[method].source;
    const source = all.slice(
      all.findIndex(({ text }) => text !== ""),
      all.findLastIndex(({ text }) => text !== "") + 1,
    );
    const indents = source.filter(({ text }) => text).map(({ text }) => (text ?? "").search(/\S/));
    const indent = Math.min(...indents);
    return source.flatMap(({ line, text }, index) => {
      const own = remarksOfLine.get(`${method}:${line}`) ?? [];
      const made = row(
        { method, line },
        "",
        heat(samples.get(`${method}:${line}`) ?? 0, total),
        element("span", "number", `${line}`),
        sign(own),
        text?.slice(indent) ?? element("span", "aside", "(no source)"),
      );
      made.title = [...new Set(own.map((remark) => remark.message))].join("\n");
      return index > 0 && source[index - 1].line + 1 < line && text !== null
        ? [element("div", "gap", "⋯"), made]
        : [made];
    });
  };
  /** @param {number} method */
  const bytecodeRows = (method) =>
    data.methods[method].bytecode.map(({ bci, line, text }) =>
      row({ method, line, bci }, "", element("span", "number", `${bci}`), text),
    );
  fill(
    byId("source"),
    methods.map((method) => group(method, sourceRows(method))),
  );
  fill(
    byId("bytecode"),
    methods.map((method) => group(method, bytecodeRows(method))),
  );

  const instructions = code.flatMap(({ offset, label, text, note, node, place, samples: count }) => [
    ...(label === null ? [] : [element("div", "label", `${label}:`)]),
    row(
      { place, node },
      "",
      heat(count, total),
      element("span", "number", offset.toString(16)),
      text,
      element("span", "aside", note && `  ; ${note}`),
    ),
  ]);
  fill(byId("code"), [fill(element("div", "group"), instructions)]);
}

/**
 * Calls that are gone are too many to point out, but in the inlining tree.
 * @param {import("./data.js").Remark} remark
 */
export function isNews({ kind }) {
  return kind !== "inlined" && kind !== "intrinsic";
}

/**
 * `!` if the remarks name a cost, and `+` for any others.
 * @param {{isCost: boolean}[]} remarks
 */
export function sign(remarks) {
  const isCost = remarks.some((remark) => remark.isCost);
  return element("span", isCost ? "sign cost" : "sign gain", isCost ? "!" : remarks.length > 0 ? "+" : "");
}

/**
 * @param {number} method
 * @param {Node[]} rows
 */
function group(method, rows) {
  const { name, file } = data.methods[method];
  const title = element("h3", "", element("span", "", name, element("small", "", file ?? "")));
  return fill(element("div", "group"), [title, ...rows]);
}

/**
 * @param {number} count
 * @param {number} total The samples in this compilation's code.
 */
function heat(count, total) {
  const share = (100 * count) / total;
  const made = element("span", "heat", count === 0 ? "" : share < 1 ? "<1%" : `${Math.round(share)}%`);
  if (count > 0) {
    made.style.setProperty("--share", `${share}%`);
  }
  return made;
}
