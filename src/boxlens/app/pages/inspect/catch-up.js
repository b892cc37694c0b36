import { whenGone } from "../../web/dom.js";
import { IDLE_APP } from "../../web/streamlit-page.js";
import { pageState } from "./page-state.js";

// Plots in sight follow at once. Others wait for a rest, so that they never hold up somebody who is leafing through.
const [IN_SIGHT_MS, FIRST_MS, OUT_OF_SIGHT_MS] = [120, 500, 2500];
const CHANGES = ["boxlens-shows", "keydown", "pointerdown", "pointerup"];

const isIdle = () => Boolean(document.querySelector(IDLE_APP));

export default function ({ parentElement, data, setTriggerValue }) {
  const plots = document.querySelector(".st-key-follows-sliders");
  parentElement.stop?.();
  if (!plots) return undefined;
  let timer;
  const watcher = new IntersectionObserver((entries) => {
    clearTimeout(timer);
    const delay = !data.plotted ? FIRST_MS : entries.at(-1).isIntersecting ? IN_SIGHT_MS : OUT_OF_SIGHT_MS;
    // Asking while another page is on its way would bring this one back.
    timer = setTimeout(() => (isIdle() ? setTriggerValue("wanted", true) : compare()), delay);
  });
  const rest = () => (watcher.disconnect(), clearTimeout(timer));
  const compare = () => {
    rest();
    if (plots.toggleAttribute("data-behind", (pageState.shows ?? data.plotted) !== data.plotted)) watcher.observe(plots);
  };
  for (const type of CHANGES) document.addEventListener(type, compare, true);
  compare();
  parentElement.stop = () => (rest(), CHANGES.forEach((type) => document.removeEventListener(type, compare, true)));
  return whenGone(parentElement, () => parentElement.stop());
}
