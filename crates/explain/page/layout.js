// Places blocks in rows, in time that is linear in the size of the drawing.
//
// The likeliest path runs straight down on the left, and what follows a loop lies below all of it. An edge that passes
// rows keeps a lane of its own in them, which all edges to one block share. So no edge runs behind a block.

export const ROW_HEIGHT = 17;
const [MARGIN, BLOCK_GAP, LANE_GAP, ROW_GAP, TURN] = [12, 18, 9, 34, 9];

/** @typedef {import("./data.js").Block} Block */
/** @typedef {{block: Block, width: number, height: number, x: number, y: number, rank: number}} Box */
/** @typedef {"likely" | "rare" | "back"} EdgeKind */

/**
 * A box, or a lane on its way to one or back up to one.
 * @typedef {{target: Box, role: "box" | "down" | "up", x: number, isRare: boolean}} Cell
 */

/**
 * Sets `x`, `y` and `rank` of each box.
 * @param {Box[]} boxes In reverse postorder.
 * @returns {{width: number, height: number, edges: {kind: EdgeKind, path: string, hasArrow: boolean}[]}}
 */
export function layOut(boxes) {
  const byBlock = new Map(boxes.map((box) => [box.block.id, box]));
  /** @param {Box} box */
  const edgesOf = (box) =>
    box.block.edges
      .map(({ to, probability }) => ({ target: /** @type {Box} */ (byBlock.get(to)), probability }))
      .sort((a, b) => b.probability - a.probability);
  const lastRankOfLoop = assignRanks(boxes, edgesOf);

  /** @type {ReturnType<typeof layOut>} */
  const drawing = { width: 0, height: MARGIN, edges: [] };
  /** @type {(kind: EdgeKind, path: string, hasArrow?: boolean) => void} */
  const draw = (kind, path, hasArrow = false) => void drawing.edges.push({ kind, path, hasArrow });
  /** @type {{from: number, cell: Cell, isRare: boolean}[]} */
  let arriving = [];
  /** @type {Cell[]} */
  let cells = [{ target: boxes[0], role: "box", x: MARGIN, isRare: false }];
  for (let rank = 0; cells.length > 0; rank++) {
    const top = drawing.height + (rank > 0 ? ROW_GAP : 0);
    const bottom = top + Math.max(0, ...cells.map((cell) => (cell.role === "box" ? cell.target.height : 0)));
    drawing.width = Math.max(drawing.width, packRow(cells, top));
    for (const { from, cell, isRare } of arriving) {
      const to = cell.x + (cell.role === "box" ? 2 * TURN : 0);
      const middle = top - ROW_GAP / 2;
      const curve = `M${from} ${drawing.height}C${from} ${middle} ${to} ${middle - 6} ${to} ${top - 6}V${top}`;
      draw(cell.role === "up" ? "back" : isRare ? "rare" : "likely", curve, cell.role === "box");
    }

    /** @type {Cell[]} */
    const next = [];
    /** @type {Map<string, Cell>} */
    const known = new Map();
    arriving = [];
    /** @type {(target: Box, isBack: boolean, from: number, x: number, isRare: boolean) => void} */
    const goOn = (target, isBack, from, x, isRare) => {
      const role = isBack ? "up" : target.rank === rank + 1 ? "box" : "down";
      let cell = known.get(role + target.block.id);
      if (!cell) {
        if (role === "box" && lastRankOfLoop.has(target)) {
          next.push({ target, role: "up", x: x - LANE_GAP, isRare: false });
        }
        next.push((cell = { target, role, x, isRare }));
        known.set(role + target.block.id, cell);
      }
      cell.isRare &&= isRare;
      arriving.push({ from, cell, isRare });
    };
    for (const { target, role, x, isRare } of cells) {
      if (role === "down") {
        draw(isRare ? "rare" : "likely", `M${x} ${top}V${bottom}`);
        goOn(target, false, x, x, isRare);
      } else if (role === "up") {
        const isHeader = target.rank === rank;
        draw("back", `M${x} ${bottom}V${isHeader ? `${top + TURN}H${target.x}` : top}`, isHeader);
        if (rank < (lastRankOfLoop.get(target) ?? 0)) {
          goOn(target, true, x, x, false);
        }
      } else {
        const edges = edgesOf(target);
        edges.forEach((edge, index) => {
          const from = x + 2 * TURN + (index * (target.width - 4 * TURN)) / Math.max(1, edges.length - 1);
          const isRareEdge = target.block.frequency * edge.probability < 0.01 || edge.probability < 0.02;
          const stem = `M${from} ${top + target.height}V${bottom}`;
          if (edge.target.rank > rank) {
            draw(isRareEdge ? "rare" : "likely", stem);
            goOn(edge.target, false, from, index === 0 ? x : from, isRareEdge);
          } else {
            const lane = cells.find((cell) => cell.role === "up" && cell.target === edge.target)?.x ?? x;
            draw("back", `${stem}v${TURN}H${lane}v${-TURN}`);
          }
        });
      }
    }
    [cells, drawing.height] = [next, bottom];
  }
  drawing.height += 2 * MARGIN;
  return drawing;
}

/**
 * @param {Box[]} boxes
 * @param {(box: Box) => {target: Box}[]} edgesOf
 * @returns {Map<Box, number>} For each loop header, the rank of the last block that jumps back to it.
 */
function assignRanks(boxes, edgesOf) {
  const [done, lastRankOfLoop] = [new Set(), new Map()];
  /** The lowest rank so far in each loop that is still open. @type {number[]} */
  const floors = [];
  for (const box of boxes) {
    const left = floors.splice(box.block.loopDepth);
    box.rank = Math.max(box.rank, ...left.map((floor) => floor + 1));
    for (let depth = 0; depth < box.block.loopDepth; depth++) {
      floors[depth] = Math.max(floors[depth] ?? 0, box.rank);
    }
    done.add(box);
    for (const { target } of edgesOf(box)) {
      if (done.has(target)) {
        lastRankOfLoop.set(target, Math.max(box.rank, lastRankOfLoop.get(target) ?? 0));
      } else {
        target.rank = Math.max(target.rank, box.rank + 1);
      }
    }
  }
  return lastRankOfLoop;
}

/**
 * Moves the cells as far left as they can go, and gives the width of the row.
 * @param {Cell[]} cells
 * @param {number} top
 */
function packRow(cells, top) {
  let free = MARGIN;
  for (const cell of cells) {
    // A lane drifts left only by a long way, so that it stays straight.
    cell.x = cell.role === "box" || cell.x < free || cell.x > free + 900 ? free : cell.x;
    if (cell.role === "box") {
      Object.assign(cell.target, { x: cell.x, y: top });
    }
    free =
      cell.x + (cell.role === "box" ? cell.target.width + BLOCK_GAP : cell.role === "up" ? 2 * LANE_GAP : LANE_GAP);
  }
  return free + MARGIN;
}
