// Drawing regions and masks on the picture, and writing them as TOML.

import { choice, fill, h, panel, svg } from "./dom.js";
import { configured, outline, tag, topLeft } from "./picture.js";

const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}$/u;
const SMALLEST_SHARE = 0.01;
const PURPOSES = { regions: "A region is measured, and can have limits. Say which part it is, and its faults get a name.", masks: "A mask hides text or a hot pipe." };
const PARTS = ["housing", "drive_end_bearing", "non_drive_end_bearing", "fan_cowl", "terminal_box", "coupling", "driven"];
const HINTS = { box: "Drag a box on the picture.", polygon: "Click each corner, and then press Finish." };

const tomlKey = (name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
const tomlList = (values) => `[${values.map((value) => (Array.isArray(value) ? tomlList(value) : value.toFixed(3))).join(", ")}]`;

function boxCorners(a, b) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => [a[axis], b[axis]].sort((p, q) => p - q));
  return [[left, top], [right, top], [right, bottom], [left, bottom]];
}

function toml(motor, { section, name, form, corners, part }) {
  const values = form === "box" ? [...corners[0], ...corners[2]] : corners;
  return `[motors.${tomlKey(motor)}.${section}.${tomlKey(name)}]\n${form} = ${tomlList(values)}\n${part ? `part = "${part}"\n` : ""}`;
}

export function regionEditor(motor, picture, description) {
  const drawn = [];
  let [draft, dragStart] = [[], null];
  const [list, hint, error] = [h("div", { class: "stack" }), h("p", { class: "soft" }), h("p", { class: "error", role: "alert" })];
  const output = h("textarea", { readonly: true, rows: 6, "aria-label": "TOML to paste", onfocus: () => output.select() });
  const section = choice({ regions: "Region", masks: "Mask" }, () => redraw());
  const form = choice({ box: "Box", polygon: "Polygon" }, () => ((draft = []), redraw()));
  const finish = h("button", { class: "primary", onclick: () => keep(draft) }, "Finish");

  const takenNames = (kind, except) => [
    "frame",
    ...Object.keys(description[kind]),
    ...drawn.filter((shape) => shape !== except && shape.section === kind).map(({ name }) => name),
  ];

  function keep(corners) {
    const [kind, stem] = [section.value, section.value.slice(0, -1)];
    let number = 1;
    while (takenNames(kind).includes(stem + number)) number++;
    const shape = { section: kind, name: stem + number, form: form.value, corners };
    const name = h("input", { type: "text", value: shape.name, "aria-label": `Name of the ${stem}` });
    name.oninput = () => ((shape.name = name.value.trim()), redraw());
    const onclick = () => (drawn.splice(drawn.indexOf(shape), 1), row.remove(), redraw());
    const options = ["", ...PARTS].map((value) => h("option", { value }, value.replaceAll("_", " ") || "No part"));
    const part = h("select", { "aria-label": "Part", onchange: () => ((shape.part = part.value), redraw()) }, options);
    const row = h("div", { class: "row" }, name, kind === "regions" && part, h("button", { onclick }, "Remove"));
    list.append(row);
    drawn.push(shape);
    draft = [];
    redraw();
  }

  function redraw() {
    const shapes = drawn.map(({ corners, section }) => outline(corners, section === "masks" ? "mask" : "draft"));
    const dots = draft.map(([cx, cy]) => svg("circle", { class: "draft", cx, cy, r: 0.004 }));
    fill(picture.shapes, configured(description), shapes, outline(draft, "draft"), dots);
    const named = [...Object.entries(description.regions), ...drawn.map(({ name, corners }) => [name, corners])];
    fill(picture.tags, named.map(([name, corners]) => tag(topLeft(corners), name)));
    hint.textContent = `${PURPOSES[section.value]} ${HINTS[form.value]}`;
    finish.hidden = form.value === "box";
    finish.disabled = draft.length < 3;
    const bad = drawn.find((shape) => !NAME.test(shape.name) || takenNames(shape.section, shape).includes(shape.name));
    error.textContent = bad ? `“${bad.name}” is taken or is no name. Use letters, digits, _ and -, without spaces.` : "";
    output.value = bad ? "" : drawn.map((shape) => toml(motor, shape)).join("\n");
  }

  const surface = picture.node;
  surface.classList.add("drawing");
  surface.onpointerdown = (event) => {
    if (form.value === "polygon") draft.push(picture.positionOf(event));
    else dragStart = picture.positionOf(event);
    surface.setPointerCapture(event.pointerId);
    redraw();
  };
  surface.onpointermove = (event) => dragStart && ((draft = boxCorners(dragStart, picture.positionOf(event))), redraw());
  surface.onpointerup = surface.onpointercancel = () => {
    if (!dragStart) return;
    const corners = draft;
    [draft, dragStart] = [[], null];
    const isLargeEnough = corners.length && [0, 1].every((axis) => corners[2][axis] - corners[0][axis] >= SMALLEST_SHARE);
    isLargeEnough ? keep(corners) : redraw();
  };
  redraw();
  const paste = "Paste this at the end of the configuration file, and run: sudo systemctl reload thermotor";
  return panel(
    "Regions and masks",
    h("div", { class: "stack" }, section, h("div", { class: "row" }, form, finish), hint, list, error, output, h("p", { class: "soft" }, paste)),
  );
}
