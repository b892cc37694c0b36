import { fillRings, strokeRings } from "./rings.js";

const MASK_OPACITY = 0.22;

// Fills rectangles straight into pixels. A thousand dashed boxes are some 30,000 of them, which a canvas
// without a graphics card cannot draw within a frame.
export class PixelSheet {
  constructor(width, height) {
    this.image = new ImageData(width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
  }

  clear() {
    this.pixels.fill(0);
  }

  brush(colour, opacity) {
    const channels = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
    const [value] = new Uint32Array(Uint8Array.of(...channels, 255 * opacity).buffer);
    const [pixels, { width, height }] = [this.pixels, this.image];
    return (x, y, across, down) => {
      const [left, right, bottom] = [Math.max(x, 0), Math.min(x + across, width), Math.min(y + down, height)];
      for (let row = Math.max(y, 0); row < bottom; row++) {
        for (let at = row * width + left, end = row * width + right; at < end; at++) pixels[at] = value;
      }
    };
  }
}

// Lightly fills masks, given as rings in pixels of the sheet.
export function tint(sheet, masks, style, opacity) {
  const fill = sheet.brush(style.colour, MASK_OPACITY * opacity);
  for (const rings of masks) fillRings(fill, rings, sheet.image);
}

// Outlines `places` in a style's line with a dark halo. Each is xyxy on the screen, or rings in pixels of the sheet.
export function outline(sheet, places, style, weight, opacity) {
  const width = Math.max(1, Math.round(style.width * weight * devicePixelRatio));
  const rim = Math.round(devicePixelRatio);
  const dash = style.dash.map((length) => length * Math.max(width, 2 * rim));
  const [halo, line] = [sheet.brush("#000000", 0.6 * opacity), sheet.brush(style.colour, opacity)];
  const inked = dash.length ? dash.flatMap((length, at) => Array(length).fill(at % 2 === 0)) : [true];
  for (const place of places) {
    if (place[0].length) {
      strokeRings(halo, place, sheet.image, width + 2 * rim, [true]);
      strokeRings(line, place, sheet.image, width, inked);
      continue;
    }
    const [x1, y1, x2, y2] = place.map((value) => Math.round(value * devicePixelRatio - width / 2));
    frame(halo, x1 - rim, y1 - rim, x2 - rim, y2 - rim, width + 2 * rim, []);
    frame(line, x1, y1, x2, y2, width, dash);
  }
}

function frame(fill, x1, y1, x2, y2, width, dash) {
  const along = (start, stop, draw) => {
    if (!dash.length) return draw(start, stop - start);
    for (let at = start, i = 0; at < stop; at += dash[i] + dash[i + 1], i = (i + 2) % dash.length) {
      draw(at, Math.min(dash[i], stop - at));
    }
  };
  along(x1, x2 + width, (x, length) => (fill(x, y1, length, width), fill(x, y2, length, width)));
  along(y1 + width, y2, (y, length) => (fill(x1, y, width, length), fill(x2, y, width, length)));
}
