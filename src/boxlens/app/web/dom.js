// Users' text only ever reaches the page as text nodes and attribute values.
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function setSource(image, url) {
  image.hidden = !url;
  if (url && image.getAttribute("src") !== url) image.src = url;
}

// What a component returns. Streamlit also calls it for a render that a newer one has overtaken, while the component lives on.
export function whenGone(node, close) {
  return () => node.isConnected || close();
}

/** @param {Uint8Array} bytes A component's data, from `as_bytes` in components.py. */
export function fromBytes(bytes) {
  return JSON.parse(new TextDecoder().decode(bytes));
}

export function thresholdText(value) {
  return Number(value.toFixed(2)) === value ? value.toFixed(2) : String(value);
}

// A short piece of a style's line, on a dark ground like the halo that it has on a photo.
export function swatch(style) {
  const canvas = element("canvas", { class: "swatch", width: 52, height: 24, "aria-hidden": "true" });
  const pen = canvas.getContext("2d");
  pen.lineWidth = 2 * style.width;
  pen.strokeStyle = style.colour;
  pen.setLineDash(style.dash.map((length) => length * 4));
  pen.moveTo(6, 12);
  pen.lineTo(46, 12);
  pen.stroke();
  return canvas;
}

// Null where the server has let go of the content, which happens only when newer content is on its way.
export async function fetchText(url) {
  const response = await fetch(url).catch(() => null);
  return response?.ok ? response.text() : null;
}
