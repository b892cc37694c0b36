import { element } from "../../web/dom.js";
import { pathOf } from "../../web/stage/rings.js";

const loaded = new Set();
let queue = Promise.resolve();

// One at a time. A huge photo takes the server seconds, and several would hold all of the browser's connections.
function showPhoto(button, url) {
  const show = () => (button.style.backgroundImage = loaded.has(button.url) ? `url(${JSON.stringify(button.url)})` : "");
  button.url = url;
  show();
  if (!url || loaded.has(url)) return;
  queue = queue.then(async () => {
    if (button.url !== url || !button.isConnected) return;
    await new Promise((done) => Object.assign(new Image(), { src: url, onload: () => done(loaded.add(url)), onerror: done }));
    show();
  });
}

export function showThumbnails(strip, { thumbnails, position: shown, vocabulary }, open) {
  while (strip.children.length > thumbnails.length) strip.lastChild.remove();
  thumbnails.forEach(({ position, name, url, size, boxes }, index) => {
    const button = strip.children[index] ?? strip.appendChild(element("button", {}, element("canvas")));
    const look = JSON.stringify([position, position === shown, name, url, size, boxes]);
    if (button.look === (button.look = look)) return;
    Object.assign(button, { title: name, ariaLabel: name, ariaCurrent: position === shown, onclick: () => open(position) });
    const canvas = Object.assign(button.firstChild, { width: size[0], height: size[1] });
    showPhoto(button, url);
    const pen = Object.assign(canvas.getContext("2d"), { lineWidth: 2, lineJoin: "round" });
    const bytes = Uint8Array.from(atob(boxes), (letter) => letter.charCodeAt(0));
    for (let at = 0; at < bytes.length; at += 2 + 2 * bytes[at + 1]) {
      const points = bytes.subarray(at + 2, at + 2 + 2 * bytes[at + 1]);
      pen.strokeStyle = vocabulary.styles[bytes[at]].colour;
      if (points.length > 4) pen.stroke(pathOf([points]));
      else pen.strokeRect(points[0], points[1], points[2] - points[0], points[3] - points[1]);
    }
  });
}
