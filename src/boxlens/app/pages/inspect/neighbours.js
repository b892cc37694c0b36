import { fetchText, fromBytes, whenGone } from "../../web/dom.js";
import { pageState } from "./page-state.js";

// Fetches the images on both sides of the shown one, and leaves them where the viewer looks.
export default function ({ parentElement, data: bytes }) {
  const before = pageState.ahead ?? [];
  pageState.ahead = fromBytes(bytes).ahead.map((image) => {
    const known = before.find(({ scene, photo }) => scene === image.scene && photo === image.photo);
    if (known) return Object.assign(known, image);
    // Holding the decoded photo keeps it in the browser's memory.
    const entry = { ...image, held: Object.assign(new Image(), image.photo && { src: image.photo }) };
    Promise.all([fetchText(image.scene), image.photo && entry.held.decode()]).then(([text]) => (entry.text = text), () => {});
    return entry;
  });
  return whenGone(parentElement, () => delete pageState.ahead);
}
