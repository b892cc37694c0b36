// Plots in sight follow at once. Others wait for a rest, so that they never hold up somebody who is leafing through.
const [IN_SIGHT_MS, FIRST_MS, OUT_OF_SIGHT_MS] = [120, 500, 2500];

export default function ({ parentElement, data, setTriggerValue }) {
  const plots = document.querySelector(".st-key-follows-sliders");
  parentElement.stop?.();
  if (!plots) return undefined;
  let timer;
  const watcher = new IntersectionObserver((entries) => {
    clearTimeout(timer);
    const delay = !data.plotted ? FIRST_MS : entries.at(-1).isIntersecting ? IN_SIGHT_MS : OUT_OF_SIGHT_MS;
    timer = setTimeout(() => setTriggerValue("wanted", true), delay);
  });
  const rest = () => (watcher.disconnect(), clearTimeout(timer));
  const compare = () => {
    rest();
    if (plots.toggleAttribute("data-behind", (window.boxlensShows ?? data.plotted) !== data.plotted)) watcher.observe(plots);
  };
  document.addEventListener("boxlens-shows", compare);
  compare();
  parentElement.stop = () => (rest(), document.removeEventListener("boxlens-shows", compare));
  return () => parentElement.stop();
}
