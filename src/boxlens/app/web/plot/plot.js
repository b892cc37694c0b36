import { element } from "../dom.js";

// A plot that follows a drag. Plotly takes several frames to redraw, which would make the box stutter.
const DASHES = { dashed: "12 8", dotted: "1 8" };

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function ticks([low, high]) {
  const rough = (high - low) / 5;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough * 0.999);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => Number(((first + i) * step).toFixed(6)));
}

function stroked({ colour, look, x }, points) {
  const line = { fill: "none", stroke: colour, "stroke-linecap": "round", "vector-effect": "non-scaling-stroke" };
  const path = `M${points.join("L")}`;
  if (look === "dots") return shape("path", { ...line, d: `M${points.join("h0M")}h0`, "stroke-width": x.length > 40 ? 4 : 10 });
  if (look !== "area") return shape("path", { ...line, d: path, "stroke-width": 4, "stroke-dasharray": DASHES[look] ?? "none" });
  return shape("g", {}, shape("path", { d: `${path}V100H0`, fill: colour, opacity: 0.18 }), shape("path", { ...line, d: path, "stroke-width": 3 }));
}

export function plot({ x_title, y_title, x_range, y_range, lines }) {
  const share = (value, [low, high]) => (100 * (value - low)) / (high - low);
  const [across, down] = [(x) => share(x, x_range).toFixed(2), (y) => (100 - share(y, y_range)).toFixed(2)];
  const points = ({ x, y }) => x.map((value, i) => [across(value), down(y[i])]);
  const label = (value) => String(value).replace("-", "−");
  const stretched = (...children) => shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", overflow: "visible" }, ...children);
  const grid = ticks(y_range).flatMap((tick) => [
    shape("line", { class: "rule", x2: "100%", y1: `${down(tick)}%`, y2: `${down(tick)}%` }),
    shape("text", { y: `${down(tick)}%`, dx: "-0.6em", dy: "0.35em", "text-anchor": "end" }, label(tick)),
  ]);
  const axis = ticks(x_range).map((tick) => shape("text", { x: `${across(tick)}%`, y: "100%", dy: "1.3em", "text-anchor": "middle" }, label(tick)));
  const curves = lines.filter(({ look, x }) => look !== "ring" && x.length).map((line) => stroked(line, points(line)));
  const rings = lines.filter(({ look }) => look === "ring").flatMap(points).map(([x, y]) =>
    shape("circle", { cx: `${x}%`, cy: `${y}%`, r: "0.5em", fill: "none", stroke: "#E5484D", "stroke-width": 3.5 }),
  );
  const key = lines.filter(({ name }) => name).map((line) => element("span", {}, stretched(stroked(line, [[0, 50], [100, 50]])), line.name));
  return element(
    "div",
    { class: "plot", role: "figure", "aria-label": `${y_title || "The measures"} against: ${x_title}` },
    element("div", { class: "key" }, element("b", {}, y_title), ...key),
    shape("svg", { "aria-hidden": "true" }, ...grid, ...axis, stretched(...curves), ...rings),
    element("b", {}, x_title),
  );
}
