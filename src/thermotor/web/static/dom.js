// Building the page. Text only ever becomes a text node, so no name or note can become markup.

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}

export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

// Redraws only for new data, so that typing, focus and a click in progress survive each poll.
export function redrawing(node, draw) {
  let shown;
  return (...data) => {
    const key = JSON.stringify(data);
    if (key !== shown) fill(node, draw(...data));
    shown = key;
  };
}

export function panel(title, ...children) {
  return h("section", { class: "panel" }, title && h("h2", {}, title), ...children);
}

export function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value);
  return h("dl", {}, known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

export function table(kind, header, rows) {
  const head = header && h("thead", {}, h("tr", {}, header.map((name) => h("th", {}, name))));
  const body = h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)))));
  return h("table", { class: kind }, head, body);
}

// Buttons of which one is pressed. `value` is that one's key.
export function choice(options, onchange = () => {}) {
  const node = h("div", { class: "row" });
  const press = (value) => {
    node.value = value;
    [...node.children].forEach((button) => button.setAttribute("aria-pressed", button.value === value));
  };
  const click = (value) => () => (press(value), onchange());
  fill(node, Object.entries(options).map(([value, label]) => h("button", { value, onclick: click(value) }, label)));
  press(Object.keys(options)[0]);
  return node;
}

export function showBlob(image, blob) {
  const before = image.src;
  image.src = URL.createObjectURL(blob);
  if (before) URL.revokeObjectURL(before);
}
