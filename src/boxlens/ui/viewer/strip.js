function showThumbnails(strip, { thumbnails, position: shown, vocabulary }, open) {
  while (strip.children.length > thumbnails.length) strip.lastChild.remove();
  thumbnails.forEach(({ position, name, url, size, boxes }, index) => {
    const button = strip.children[index] ?? strip.appendChild(element("button", {}, element("canvas")));
    Object.assign(button, { title: name, ariaLabel: name, ariaCurrent: position === shown, onclick: () => open(position) });
    const canvas = Object.assign(button.firstChild, { width: size[0], height: size[1] });
    canvas.style.backgroundImage = url ? `url(${JSON.stringify(url)})` : "";
    const pen = Object.assign(canvas.getContext("2d"), { lineWidth: 2 });
    for (let at = 0; at < boxes.length; at += 5) {
      const [layer, x1, y1, x2, y2] = boxes.slice(at, at + 5);
      pen.strokeStyle = vocabulary.styles[layer].colour;
      pen.strokeRect(x1, y1, x2 - x1, y2 - y1);
    }
  });
}
