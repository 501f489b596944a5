// The report's Plotly figures.

function drawCharts() {
  for (const figure of data.charts) {
    const canvas = el("div", { style: "height: 100%", role: "img", "aria-label": figure.layout.title.text });
    document.querySelector(".charts").append(el("div", { class: "card" }, canvas));
    requestAnimationFrame(() => Plotly.newPlot(canvas, figure.data, figure.layout, { displayModeBar: false, responsive: true }));
  }
}
