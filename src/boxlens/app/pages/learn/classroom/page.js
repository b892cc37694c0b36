// What all parts of a class's page use.
import { setText } from "../../../web/dom.js";

const TOAST_MS = 7000;
/** The page's own address, below which all its requests go. */
export const BASE = location.pathname.replace(/\/+$/, "");
export const STYLES = JSON.parse(document.body.dataset.styles ?? "[]");

/**
 * @param {string} selector
 * @param {ParentNode} root
 * @returns {any}
 */
export function find(selector, root = document) {
  return root.querySelector(selector);
}

/**
 * @param {string} id
 * @returns {DocumentFragment}
 */
export function fromTemplate(id) {
  return document.importNode(find(`template#${id}`).content, true);
}

/**
 * @param {string | undefined} key
 * @returns {{ colour: string }}
 */
export function styleOf(key) {
  return STYLES.find((/** @type {{ key: string }} */ style) => style.key === key);
}

/** @param {string | null} name */
export function photoUrl(name) {
  return name && `${BASE}/photos/${name}`;
}

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const node = find(".toast");
  setText(node, text);
  // Shown anew, it lies above a dialog that has been opened since. Older phones have no popovers.
  node.togglePopover?.(false);
  node.togglePopover?.(true);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => setText(node, ""), TOAST_MS);
}
