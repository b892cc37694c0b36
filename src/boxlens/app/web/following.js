// For components that ask Python again during a drag. See state/answers.py.
import { thresholds } from "./thresholds.js";

/**
 * The address that answers for the thresholds on screen.
 * @param {string} url
 * @param {{ iou: number, conf: number } | null} known Those that `url` answers for, or null not to follow a drag.
 * @returns {string} It ends in a query, to which more can be added after "&".
 */
export function urlAtThresholds(url, known) {
  const { iou, conf } = thresholds.toolbar?.values ?? known ?? {};
  const isMoved = known && (iou !== known.iou || conf !== known.conf);
  return `${url}?${isMoved ? new URLSearchParams({ iou: String(iou), conf: String(conf) }) : ""}`;
}
