for (const chart of document.querySelectorAll(".chart")) {
  const { data, layout } = JSON.parse(chart.nextElementSibling.textContent);
  Plotly.newPlot(chart, data, layout, { displayModeBar: false, responsive: true });
}

const legend = document.querySelectorAll(".legend button");
for (const button of legend) {
  button.addEventListener("click", () => {
    const picked = button.ariaPressed !== "true";
    for (const other of legend) other.ariaPressed = String(picked && other === button);
    const map = document.querySelector("#map .chart");
    const members = (trace) => trace.customdata.flatMap((code, i) => (code === +button.dataset.code ? [i] : []));
    Plotly.restyle(map, { selectedpoints: map.data.map((trace) => (picked ? members(trace) : null)) });
  });
}

const collator = new Intl.Collator(undefined, { numeric: true });
const compare = (a, b) =>
  "value" in a.dataset ? a.dataset.value - b.dataset.value : collator.compare(a.textContent, b.textContent);
for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.children) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const body = heading.closest("table").tBodies[0];
    const column = heading.cellIndex;
    body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
  });
}
