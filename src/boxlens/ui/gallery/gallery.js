export default function ({ parentElement, data, setTriggerValue }) {
  const cards = data.map(({ url, title, text, colour }, index) => {
    const card = element(
      "button",
      { class: "card", title: `${text}\nClick to open it on Inspect.`, onclick: () => setTriggerValue("opened", { index }) },
      element("img", { src: url, alt: "" }),
      element("b", {}, title),
      element("span", {}, text),
    );
    card.style.setProperty("--colour", colour);
    return card;
  });
  parentElement.querySelector(".gallery").replaceChildren(...cards);
}
