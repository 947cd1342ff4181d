const DARK = { "#1c2128": "#e6edf3", "#e8ebef": "#30363d", "#f7f9fc": "#161b22", "#fff": "#161b22", "#2463a8": "#4c93e0" };
const PAPER_WIDTH = 640;
const darkness = matchMedia("(prefers-color-scheme: dark)");
const charts = new Map([...document.querySelectorAll("[data-chart]")].map((place) => [place, place.dataset.chart]));
let isPrinting = false;

function plot(place) {
  const shade = (colour) => (darkness.matches && !isPrinting && DARK[colour]) || colour;
  const { data, layout } = JSON.parse(charts.get(place), (key, value) => {
    if (key === "colorscale") return value.map(([at, colour]) => [at, shade(colour)]);
    return key.endsWith("color") ? (Array.isArray(value) ? value.map(shade) : shade(value)) : value;
  });
  const common = {
    font: { family: "system-ui, sans-serif", size: 12, color: shade("#1c2128") },
    margin: { l: 10, r: 16, t: 14, b: 10 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
  };
  // Paper cannot scroll, so a wide chart is drawn whole and then shrunk.
  const width = isPrinting ? Math.max(parseInt(place.style.minWidth), PAPER_WIDTH) : undefined;
  const height = width && parseInt(place.style.height);
  Object.assign(place.style, { zoom: "", width: width ? `${width}px` : "" });
  place.removeAttribute("data-chart");
  Plotly.newPlot(place, data, { ...common, ...layout, width, height }, { responsive: !isPrinting, displayModeBar: false });
  place.style.zoom = width ? PAPER_WIDTH / width : "";
}

// A chart in a closed fold has no width yet, so it waits.
function draw(again) {
  for (const place of charts.keys()) {
    if (again) place.dataset.chart = "";
    if ("chart" in place.dataset && !place.closest("details:not([open])")) plot(place);
  }
}

let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll("details:not([open])")];
  for (const fold of closed) fold.open = true;
  isPrinting = true;
  draw(true);
});
addEventListener("afterprint", () => {
  for (const fold of closed) fold.open = false;
  isPrinting = false;
  draw(true);
});
darkness.addEventListener("change", () => isPrinting || draw(true));
document.addEventListener("toggle", () => draw(false), true);
draw(false);

// Inside a notebook's frame, a link to a part of the page would load the notebook itself.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  });
}
