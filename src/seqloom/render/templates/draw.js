const common = {
  font: { family: "system-ui, sans-serif", size: 12, color: "#1c2128" },
  margin: { l: 10, r: 16, t: 14, b: 10 },
  legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
};

// A chart in a closed fold has no width yet, so it waits.
function draw() {
  for (const place of document.querySelectorAll("[data-chart]")) {
    if (place.closest("details:not([open])")) continue;
    const { data, layout } = JSON.parse(place.dataset.chart);
    place.removeAttribute("data-chart");
    Plotly.newPlot(place, data, { ...structuredClone(common), ...layout }, { responsive: true, displayModeBar: false });
  }
}
document.addEventListener("toggle", draw, true);
draw();

// Inside a notebook's frame, a link to a part of the page would load the notebook itself.
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.getAttribute("href")).scrollIntoView();
  });
}
