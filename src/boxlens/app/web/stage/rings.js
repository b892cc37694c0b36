// Rotated boxes and masks. Their outlines are rings, and a point is inside if an odd number of rings lie round it.

/** @typedef {ArrayLike<number>[]} Rings Each is x1, y1, x2, y2 and so on, and its last point joins its first. */
/** @typedef {(x: number, y: number, across: number, down: number) => void} Brush Fills a rectangle of pixels. */

const SHORTEST_EDGE = 2;

/**
 * Scaled and moved to pixels of the screen, without the detail that is too fine to see there.
 * @param {Rings} rings
 * @param {number} scale
 * @param {number} left
 * @param {number} top
 * @returns {Rings}
 */
export function placed(rings, scale, left, top) {
  return rings.map((ring) => {
    const shortest = ring.length > 8 ? SHORTEST_EDGE / scale : 0;
    const points = [];
    for (let at = 0, kept = 0; at < ring.length; at += 2) {
      const apart = Math.max(Math.abs(ring[at] - ring[kept]), Math.abs(ring[at + 1] - ring[kept + 1]));
      if (at && apart < shortest) continue;
      points.push(left + ring[at] * scale, top + ring[at + 1] * scale);
      kept = at;
    }
    return points;
  });
}

/**
 * @param {Rings} rings
 * @param {(x1: number, y1: number, x2: number, y2: number) => void} visit
 */
function eachEdge(rings, visit) {
  for (const ring of rings) {
    for (let at = 0, last = ring.length - 2; at < ring.length; last = at, at += 2) {
      visit(ring[last], ring[last + 1], ring[at], ring[at + 1]);
    }
  }
}

/**
 * The distance from a point to the outline: positive inside, and negative outside.
 * @param {Rings} rings
 * @param {number} x
 * @param {number} y
 */
export function depthIn(rings, x, y) {
  let [nearest, inside] = [Infinity, false];
  eachEdge(rings, (x1, y1, x2, y2) => {
    const [dx, dy] = [x2 - x1, y2 - y1];
    const along = Math.min(Math.max(((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy || 1), 0), 1);
    nearest = Math.min(nearest, Math.hypot(x1 + along * dx - x, y1 + along * dy - y));
    if (y1 > y !== y2 > y && x < x1 + ((y - y1) * dx) / dy) inside = !inside;
  });
  return inside ? nearest : -nearest;
}

/**
 * The x of the highest point and of the lowest, where a caption touches the shape.
 * @param {Rings} rings
 */
export function tips(rings) {
  let [top, bottom] = [
    [0, Infinity],
    [0, -Infinity],
  ];
  eachEdge(rings, (x, y) => {
    if (y < top[1]) top = [x, y];
    if (y > bottom[1]) bottom = [x, y];
  });
  return [top[0], bottom[0]];
}

/** @param {Rings} rings */
export function pathOf(rings) {
  const path = new Path2D();
  for (const ring of rings) {
    path.moveTo(ring[0], ring[1]);
    for (let at = 2; at < ring.length; at += 2) path.lineTo(ring[at], ring[at + 1]);
    path.closePath();
  }
  return path;
}

/**
 * Draws the outline as a short run of pixels across it in each column, or in each row where it is steep.
 * @param {Brush} brush
 * @param {Rings} rings
 * @param {{ width: number, height: number }} sheet What lies outside it is skipped.
 * @param {number} width
 * @param {boolean[]} inked For each pixel of the dash pattern, whether it is drawn.
 */
export function strokeRings(brush, rings, sheet, width, inked) {
  let travelled = 0;
  eachEdge(rings, (x1, y1, x2, y2) => {
    const steep = Math.abs(y2 - y1) > Math.abs(x2 - x1);
    const start = steep ? y1 : x1;
    const stop = steep ? y2 : x2;
    if (inked[Math.floor(travelled) % inked.length]) {
      brush(Math.round(x1 - width / 2), Math.round(y1 - width / 2), width, width);
    }
    if (start === stop) return;
    const slope = (steep ? x2 - x1 : y2 - y1) / (stop - start);
    const stretch = Math.sqrt(1 + slope * slope);
    const thickness = Math.round(width * stretch);
    const side = (steep ? x1 : y1) - thickness / 2;
    const last = Math.min(Math.round(Math.max(start, stop)), steep ? sheet.height : sheet.width);
    for (let at = Math.max(Math.round(Math.min(start, stop)), 0); at < last; at++) {
      const offset = at + 0.5 - start;
      if (!inked[Math.floor(travelled + Math.abs(offset) * stretch) % inked.length]) continue;
      const across = Math.round(side + offset * slope);
      if (steep) brush(across, at, thickness, 1);
      else brush(at, across, 1, thickness);
    }
    travelled += Math.abs(stop - start) * stretch;
  });
}

/**
 * Fills the inside, row by row.
 * @param {Brush} brush
 * @param {Rings} rings
 * @param {{ width: number, height: number }} sheet
 */
export function fillRings(brush, rings, { width, height }) {
  /** @type {number[]} Where an edge crosses the middle of a row, as one number that sorts by row and then by x. */
  const found = [];
  const stride = width + 1;
  eachEdge(rings, (x1, y1, x2, y2) => {
    const last = Math.min(Math.round(Math.max(y1, y2)), height);
    for (let row = Math.max(Math.round(Math.min(y1, y2)), 0); row < last; row++) {
      const x = x1 + ((row + 0.5 - y1) * (x2 - x1)) / (y2 - y1);
      found.push(row * stride + Math.min(Math.max(Math.round(x), 0), width));
    }
  });
  const crossings = Int32Array.from(found).sort();
  for (let at = 0; at < crossings.length; at += 2) {
    brush(crossings[at] % stride, Math.floor(crossings[at] / stride), crossings[at + 1] - crossings[at], 1);
  }
}
