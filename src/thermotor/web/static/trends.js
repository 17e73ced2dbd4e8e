// A motor's trends. The daemon draws them.

import { motorPath, poll, request } from "./api.js";
import { choice, fill, h, panel, showBlob } from "./dom.js";

const CHARTS = {
  excess_celsius: "Excess over the expected temperature, K",
  excess_levels: "Excess over what is expected, in the camera's levels",
  celsius: "Hottest point, °C",
  levels: "Hottest point, in the camera's levels",
  percent: "Chance of a fault, %",
};

export function trends(motor) {
  const charts = h("div", { class: "stack" }, h("p", { class: "soft" }, "Loading…"));
  const images = Object.fromEntries(Object.entries(CHARTS).map(([kind, alt]) => [kind, h("img", { class: "chart", alt })]));
  const period = choice({ hour: "Hour", day: "Day", month: "Month", year: "Year", two_years: "2 years" }, () => redraw());

  async function chart([kind, title]) {
    const width = Math.min(Math.max(charts.clientWidth, 200), 4000);
    const response = await request(`${motorPath(motor)}/trends/${period.value}/${kind}.svg?width=${width}`);
    if (response.status === 204) return null;
    showBlob(images[kind], await response.blob());
    return h("div", {}, h("p", { class: "soft" }, title), images[kind]);
  }

  let redraw;
  queueMicrotask(() => {
    redraw = poll(10_000, async () => {
      const drawn = (await Promise.all(Object.entries(CHARTS).map(chart))).filter(Boolean);
      fill(charts, drawn.length ? drawn : h("p", { class: "soft" }, "No readings in this period yet."));
    });
  });
  return panel(null, h("div", { class: "row spread" }, h("h2", {}, "Trends"), period), charts);
}
