// Labels by value, as features/review/shape.py has them, and the geometry of editing one.

/** @typedef {{ name: string, box: number[], corners: number[][] | null, crowd: boolean }} Shape */
/** @typedef {number[]} Edges An upright box as x1, y1, x2, y2; or a rotated one as the x and y of its four corners. */

/** @param {Shape} shape */
export function edgesOf({ box, corners }) {
  return corners ? corners.flat() : box;
}

/** @param {Edges} edges */
export function cornersOf(edges) {
  const [x1, y1, x2, y2] = edges;
  const flat = edges.length > 4 ? edges : [x1, y1, x2, y1, x2, y2, x1, y2];
  return [0, 2, 4, 6].map((at) => flat.slice(at, at + 2));
}

/**
 * The part of a shape that says where it is.
 * @param {Edges} edges
 */
export function outlineOf(edges) {
  if (edges.length === 4) return { box: edges, corners: null };
  const corners = cornersOf(edges);
  const [xs, ys] = [0, 1].map((axis) => corners.map((point) => point[axis]));
  return { box: [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)], corners };
}

/** @param {Edges} edges */
export function centreOf(edges) {
  return [0, 1].map((axis) => cornersOf(edges).reduce((sum, point) => sum + point[axis], 0) / 4);
}

/**
 * @param {Shape} a
 * @param {Shape} b
 */
export function sameOutline(a, b) {
  return String(edgesOf(a)) === String(edgesOf(b));
}

/**
 * @param {Shape | null} a
 * @param {Shape | null} b
 */
export function sameShape(a, b) {
  return a && b ? a.name === b.name && a.crowd === b.crowd && sameOutline(a, b) : a === b;
}

/**
 * Of the upright boxes. It only chooses what a key offers: verdicts come from Python.
 * @param {Shape} first
 * @param {Shape} second
 */
export function roughIou({ box: a }, { box: b }) {
  const [across, down] = [0, 1].map((at) => Math.max(Math.min(a[at + 2], b[at + 2]) - Math.max(a[at], b[at]), 0));
  const [areaA, areaB] = [a, b].map(([x1, y1, x2, y2]) => (x2 - x1) * (y2 - y1));
  return (across * down) / (areaA + areaB - across * down) || 0;
}

/**
 * Clockwise about its centre.
 * @param {Edges} edges
 * @param {number} radians
 */
export function turned(edges, radians) {
  const [[x0, y0], cos, sin] = [centreOf(edges), Math.cos(radians), Math.sin(radians)];
  return rounded(
    cornersOf(edges).flatMap(([x, y]) => [x0 + (x - x0) * cos - (y - y0) * sin, y0 + (x - x0) * sin + (y - y0) * cos]),
  );
}

/**
 * With one corner pulled by `offset`. The opposite corner stays, and the sides keep their directions.
 * @param {Edges} edges
 * @param {number} corner
 * @param {number[]} offset
 * @param {number} shortest The least length of a side.
 */
export function stretched(edges, corner, offset, shortest) {
  const corners = cornersOf(edges);
  const [x0, y0] = corners[(corner + 2) % 4];
  const points = corners.map(([x, y]) => [x - x0, y - y0]);
  const sides = [points[(corner + 1) % 4], points[(corner + 3) % 4]];
  const [[ux, uy], [vx, vy]] = sides;
  /** @param {number[]} point In multiples of the two sides. */
  const along = ([x, y]) => [(x * vy - y * vx) / (ux * vy - uy * vx), (y * ux - x * uy) / (ux * vy - uy * vx)];
  const [held, pull] = [along(points[corner]), along(offset)];
  const [s, t] = sides.map(([x, y], at) => Math.max(1 + pull[at] / held[at], shortest / Math.hypot(x, y)));
  return rounded(points.map(along).flatMap(([a, b]) => [x0 + a * s * ux + b * t * vx, y0 + a * s * uy + b * t * vy]));
}

/** @param {number[]} numbers */
export function rounded(numbers) {
  return numbers.map((number) => Number(number.toFixed(4)));
}
