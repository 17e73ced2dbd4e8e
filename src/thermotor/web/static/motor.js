// One motor: its picture, why it is judged so, its trends and its history.

import { alarmList, history } from "./alarms.js";
import { json, motorPath, poll } from "./api.js";
import { choice, facts, fill, h, panel, redrawing, svg, table } from "./dom.js";
import { configured, LivePicture, tag, topLeft } from "./picture.js";
import { trends } from "./trends.js";
import { monitorHealth, percent, reading, thermalState, verdict, verdictDetail } from "./words.js";

const VIEWS = { heat: "Heat", difference: "Against healthy", points: "Why" };

const cross = ([x, y]) => svg("path", { class: "hottest", d: `M${x - 0.015} ${y}h0.03M${x} ${y - 0.02}v0.04` });
const ring = ({ x, y, size }) => svg("ellipse", { class: "point", cx: x, cy: y, rx: size / 4, ry: size / 3 });

function explain(view, { status, diagnosis }, points) {
  if (view === "difference") {
    return status.baseline_loads ? "Red is hotter than the commissioned motor." : "This needs a baseline: commission the motor under Set up.";
  }
  if (view === "heat") return "The cross is the hottest point. Point at the picture for a reading.";
  if (diagnosis.reason) return "The model has no verdict to explain.";
  if (!points.length) return "The trees asked about no interest point: the heat pattern decided.";
  const share = (100 * points[0].weight).toFixed(1);
  return `Rings are the interest points that the trees asked about most: up to ${share} % of their tests each. Most tests are on the heat pattern.`;
}

function chances(probabilities, titles) {
  const rows = Object.entries(probabilities).sort(([, a], [, b]) => b - a);
  return table("chances", null, rows.map(([name, value]) => [titles[name] ?? name, h("progress", { value }), percent(value)]));
}

function regionTable({ regions, unit }) {
  const rows = Object.entries(regions).map(([name, region]) => [
    name === "frame" ? "Whole picture" : name,
    ...[region.max, region.mean, region.min].map((value) => reading(value, unit)),
  ]);
  return table(null, ["Region", "Max", "Mean", "Min"], rows);
}

export async function motorPage(main, motor) {
  const description = await json(`${motorPath(motor)}/description`);
  const [picture, alarms, caption] = [new LivePicture(motor, 250), alarmList(), h("p", { class: "soft" })];
  const [summary, details] = [panel(), h("div", { class: "stack" })];
  let points = [];
  let state;

  const view = choice(VIEWS, async () => {
    await readPoints();
    drawOverlay();
    picture.reload();
  });
  const readPoints = poll(2000, async () => {
    points = view.value === "points" ? await json(`${motorPath(motor)}/points`) : [];
  });

  function drawOverlay() {
    const { regions, unit } = state.temperatures;
    picture.file = view.value === "difference" && state.status.baseline_loads ? "difference.jpg" : "frame.jpg";
    caption.textContent = explain(view.value, state, points);
    fill(picture.shapes, configured(description), regions.frame && cross(regions.frame.hottest), points.map(ring));
    const named = Object.entries(description.regions).filter(([name]) => Object.hasOwn(regions, name));
    fill(picture.tags, named.map(([name, corners]) => tag(topLeft(corners), `${name} ${reading(regions[name].max, unit)}`)));
  }

  const drawSummary = redrawing(summary, (title, detail, pairs) => [
    h("p", { class: "verdict" }, title),
    h("p", { class: "soft" }, detail),
    facts(pairs),
  ]);
  picture.readUnderPointer();
  fill(
    main,
    h("div", { class: "row spread" }, h("h1", {}, motor), h("a", { class: "button", href: `${motorPath(motor)}/setup` }, "Set up")),
    alarms,
    h(
      "div",
      { class: "columns" },
      panel(null, h("div", { class: "stack" }, view, h("div", {}, picture.node, picture.scale, caption))),
      h("div", { class: "stack" }, summary, details),
    ),
    trends(motor),
    history(motor, 10),
  );

  return (motors) => {
    state = motors[motor];
    const { diagnosis, status, temperatures } = state;
    alarms.update({ [motor]: state });
    picture.update(state);
    drawOverlay();
    drawSummary(verdict(diagnosis), verdictDetail(diagnosis), {
      "Thermal state": thermalState(diagnosis),
      Monitor: monitorHealth(status),
      "What to do": status.action,
      Camera: status.detail,
      "Control link": status.control && (status.control.problem ?? "Working"),
      Baseline: status.baseline_loads ? `${status.baseline_loads} commissioned ${status.baseline_loads > 1 ? "loads" : "load"}` : "None yet",
      Model: status.model,
      "Unclaimed state": status.unclaimed_state,
    });
    fill(
      details,
      temperatures.unit && panel(null, regionTable(temperatures)),
      Object.keys(diagnosis.probabilities).length > 0 && panel("Chance of each condition", chances(diagnosis.probabilities, description.conditions)),
    );
  };
}
