/**
 * An image beside the shown one, fetched before it is asked for.
 * @typedef {object} Neighbour
 * @property {number} position Its place in the order that the arrows go through.
 * @property {string} scene The address of its boxes.
 * @property {string | null} photo The address of its photo.
 * @property {HTMLImageElement} held The photo, decoded.
 * @property {string} [text] Its boxes, once both they and the photo have arrived.
 */

/**
 * What the Inspect page's components tell each other. Each deletes its entry when it leaves the page.
 * @type {{ ahead?: Neighbour[] }}
 */
export const pageState = {};
