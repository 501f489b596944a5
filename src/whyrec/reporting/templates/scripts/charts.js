// The report's Plotly figures.

function drawCharts() {
  drawChartsIn("#audit .charts", data.audit_charts);
  drawChartsIn("#charts .charts", data.charts);
}

function drawChartsIn(place, figures) {
  for (const figure of figures) {
    const canvas = el("div", { style: "height: 100%", role: "img", "aria-label": figure.layout.title.text });
    document.querySelector(place).append(el("div", { class: "card" }, canvas));
    requestAnimationFrame(() => Plotly.newPlot(canvas, figure.data, figure.layout, { displayModeBar: false, responsive: true }));
  }
}
