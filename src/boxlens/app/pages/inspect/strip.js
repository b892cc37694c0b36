import { element } from "../../web/dom.js";
import { pathOf } from "../../web/stage/rings.js";

export function showThumbnails(strip, { thumbnails, position: shown, vocabulary }, open) {
  while (strip.children.length > thumbnails.length) strip.lastChild.remove();
  thumbnails.forEach(({ position, name, url, size, boxes }, index) => {
    const button = strip.children[index] ?? strip.appendChild(element("button", {}, element("canvas")));
    const look = JSON.stringify([position, position === shown, name, url, size, boxes]);
    if (button.look === (button.look = look)) return;
    Object.assign(button, { title: name, ariaLabel: name, ariaCurrent: position === shown, onclick: () => open(position) });
    const canvas = Object.assign(button.firstChild, { width: size[0], height: size[1] });
    canvas.style.backgroundImage = url ? `url(${JSON.stringify(url)})` : "";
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
