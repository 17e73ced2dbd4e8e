// All motors at a glance.

import { motorPath } from "./api.js";
import { facts, fill, h, redrawing } from "./dom.js";
import { LivePicture } from "./picture.js";
import { calling, learning, LEVELS, monitorHealth, reading, thermalState, verdict, verdictDetail } from "./words.js";

function card(motor) {
  const [picture, text] = [new LivePicture(motor, 1500), h("div")];
  const node = h("a", { class: "panel card", href: motorPath(motor) }, h("h2", {}, motor), picture.node, text);
  const draw = redrawing(text, (title, detail, alarms, pairs) => [
    h("p", { class: "verdict" }, title),
    h("p", { class: "soft" }, detail),
    alarms.map(({ severity, message, state }) =>
      h("p", { class: `alarm ${severity}` }, h("span", { class: "level" }, LEVELS[severity]), " ", message, state === "acknowledged" && " (acknowledged)"),
    ),
    facts(pairs),
  ]);
  node.update = (state) => {
    const { diagnosis, status, temperatures, alarms } = state;
    const [worst] = calling(state);
    node.className = `panel card ${worst?.severity ?? ""}`;
    node.style.order = worst ? (worst.severity === "critical" ? -2 : -1) : 0;
    picture.update(state);
    draw(verdict(diagnosis), verdictDetail(diagnosis), calling(state), {
      "Thermal state": thermalState(diagnosis),
      Hottest: temperatures.regions.frame && reading(temperatures.regions.frame.max, temperatures.unit),
      Monitor: monitorHealth(status),
      Baseline: status.learning_progress_ratio < 1 && learning(status),
      Shelved: Object.keys(alarms.shelved_until).join(", "),
      "To acknowledge": alarms.cleared_unacknowledged.map(({ alarm }) => `${alarm} (cleared)`).join(", "),
    });
  };
  return node;
}

function headline(states) {
  const count = (test) => states.filter(test).length;
  const [alarmed, blind] = [count((state) => calling(state).length), count(({ status }) => status.health !== "ok")];
  if (alarmed) return `${alarmed} of ${states.length} ${states.length > 1 ? "motors" : "motor"} in alarm`;
  return blind ? `No alarms, but ${blind} of ${states.length} not fully monitored` : "No alarms";
}

export function overviewPage(main, names) {
  const [title, cards] = [h("h1"), new Map(names.map((name) => [name, card(name)]))];
  fill(main, title, h("div", { class: "cards" }, [...cards.values()]));
  return (motors) => {
    title.textContent = headline(Object.values(motors));
    cards.forEach((node, name) => node.update(motors[name]));
  };
}
