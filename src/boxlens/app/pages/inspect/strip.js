import { element } from "../../web/dom.js";

export function showThumbnails(strip, { thumbnails, position: shown, vocabulary }, open) {
  while (strip.children.length > thumbnails.length) strip.lastChild.remove();
  thumbnails.forEach(({ position, name, url, size, boxes }, index) => {
    const button = strip.children[index] ?? strip.appendChild(element("button", {}, element("canvas")));
    const look = JSON.stringify([position, position === shown, name, url, size, boxes]);
    if (button.look === (button.look = look)) return;
    Object.assign(button, { title: name, ariaLabel: name, ariaCurrent: position === shown, onclick: () => open(position) });
    const canvas = Object.assign(button.firstChild, { width: size[0], height: size[1] });
    canvas.style.backgroundImage = url ? `url(${JSON.stringify(url)})` : "";
    const pen = Object.assign(canvas.getContext("2d"), { lineWidth: 2 });
    const bytes = Uint8Array.from(atob(boxes), (letter) => letter.charCodeAt(0));
    for (let at = 0; at < bytes.length; at += 5) {
      const [layer, x1, y1, x2, y2] = bytes.subarray(at, at + 5);
      pen.strokeStyle = vocabulary.styles[layer].colour;
      pen.strokeRect(x1, y1, x2 - x1, y2 - y1);
    }
  });
}
