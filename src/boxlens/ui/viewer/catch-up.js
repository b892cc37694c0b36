// Plots in sight follow at once. Others wait for a rest, so that they never hold up somebody who is leafing through.
const [IN_SIGHT_MS, OUT_OF_SIGHT_MS] = [120, 2500];

export default function ({ parentElement, data, setTriggerValue }) {
  const plots = document.querySelector(".st-key-follows-sliders");
  parentElement.stop?.();
  plots?.toggleAttribute("data-behind", Boolean(data.behind));
  if (!plots || !data.behind) return undefined;
  let timer;
  const watcher = new IntersectionObserver((entries) => {
    clearTimeout(timer);
    timer = setTimeout(() => setTriggerValue("wanted", true), entries.at(-1).isIntersecting ? IN_SIGHT_MS : OUT_OF_SIGHT_MS);
  });
  watcher.observe(plots);
  parentElement.stop = () => (watcher.disconnect(), clearTimeout(timer));
  return () => parentElement.stop();
}
