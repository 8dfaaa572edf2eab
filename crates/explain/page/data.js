// What `src/page` writes into the page. Methods, places and the forms of nodes are named by their index.

/**
 * @typedef {object} Data
 * @property {number} samples Of all Java threads.
 * @property {number} milliseconds
 * @property {Method[]} methods
 * @property {Place[]} places
 * @property {Compilation[]} compilations
 * @property {Moment[]} timeline
 */

/**
 * @typedef {object} Method
 * @property {string} name
 * @property {string | null} file
 * @property {{line: number, text: string | null}[]} source
 * @property {{bci: number, line: number | null, text: string}[]} bytecode
 */

/**
 * A bytecode, with the call through which its method was inlined.
 * @typedef {{method: number, bci: number, line: number | null, caller: number | null}} Place
 */

/**
 * @typedef {object} Compilation
 * @property {number} id
 * @property {string} title
 * @property {string} share
 * @property {number} root
 * @property {Remark[]} remarks
 * @property {Form[]} nodes
 * @property {{name: string, blocks: Block[]}[]} phases
 * @property {Instruction[]} code
 */

/**
 * @typedef {object} Remark
 * @property {string} kind
 * @property {boolean} isCost
 * @property {number} place
 * @property {number} depth How many inlined calls it lies in. In guest code, only those of guest functions count.
 * @property {string} message
 * @property {string} headline The message without its causes.
 * @property {string | null} phase
 * @property {number | null} inlined The method that was inlined.
 * @property {{place: number, text: string}[]} causes
 */

/**
 * A node as it is in one phase or in several.
 * @typedef {object} Form
 * @property {number} id
 * @property {string} label
 * @property {string} role
 * @property {(number | string)[]} inputs The id of a node, or a constant.
 * @property {number | null} state
 * @property {string} stamp
 * @property {number} place
 */

/**
 * Blocks come in reverse postorder, and those of a loop are adjacent.
 * @typedef {object} Block
 * @property {number} id
 * @property {number[]} nodes
 * @property {{to: number, probability: number}[]} edges
 * @property {number} frequency
 * @property {number} loopDepth
 */

/**
 * @typedef {object} Instruction
 * @property {number} offset
 * @property {string | null} label
 * @property {string} text
 * @property {string} note
 * @property {number | null} node
 * @property {number | null} place
 * @property {number} samples
 */

/**
 * @typedef {object} Moment
 * @property {string} kind
 * @property {number} milliseconds
 * @property {number} compilation
 * @property {string | null} title Of the compilation, if its method is in the page.
 * @property {string | null} text
 */

/** @type {Data} */
export const data = JSON.parse(document.getElementById("data")?.textContent ?? "");

/**
 * A place, then its callers.
 * @param {number | null | undefined} place
 */
export function chainOf(place) {
  const chain = [];
  for (let at = place ?? null; at !== null; at = data.places[at].caller) {
    chain.push(data.places[at]);
  }
  return chain;
}

/** @param {Place} place */
export function describePlace({ method, line, bci }) {
  const { file, name } = data.methods[method];
  return file !== null && line !== null ? `${file}:${line}` : `${name} @ ${bci}`;
}
