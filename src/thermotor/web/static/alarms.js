// Alarms to answer, and the history of events.

import { action, json, motorPath, poll } from "./api.js";
import { fill, h, panel, redrawing, table } from "./dom.js";
import { clock, LEVELS, sentence } from "./words.js";

const SHELVES = { "1 hour": 3600, "8 hours": 28800, "1 day": 86400, "1 week": 604800 };
const STATES = {
  unacknowledged: "not acknowledged",
  acknowledged: "acknowledged",
  latched: "its cause has gone; it stands until acknowledged",
  cleared_unacknowledged: "cleared, and not acknowledged",
};
// What was typed, kept while an alarm's box is redrawn.
const notes = new Map();

async function openReport(motor, name) {
  const events = await json(`/events?motor=${encodeURIComponent(motor)}&limit=1000`);
  const latest = events.find(({ alarm, event }) => alarm === name && ["raised", "changed"].includes(event));
  location.href = latest ? `/events/${latest.id}` : "/alarms";
}

function alarmBox(motor, name, alarm, shelvedUntil, showMotor) {
  const [error, key] = [h("p", { class: "error", role: "alert" }), `${motor}/${name}`];
  const oninput = () => notes.set(key, note.value);
  const note = h("input", { type: "text", maxlength: 500, placeholder: "Note", "aria-label": "Note", value: notes.get(key), oninput });
  const shelf = h("select", { "aria-label": "Shelve for" }, Object.entries(SHELVES).map(([label, value]) => h("option", { value }, label)));
  const button = (label, command, kind) => {
    const onclick = action(error, async () => {
      const seconds = command === "shelve" ? Number(shelf.value) : null;
      await json(`${motorPath(motor)}/commands`, { method: "POST", body: { command, alarm: name, note: note.value || null, seconds } });
      notes.delete(key);
      document.dispatchEvent(new Event("changed"));
    });
    return h("button", { class: kind, onclick }, label);
  };
  const isCalling = alarm && !shelvedUntil && alarm.state !== "cleared_unacknowledged";
  const level = shelvedUntil ? `Shelved until ${clock(shelvedUntil)}` : isCalling ? LEVELS[alarm.severity] : "Cleared";
  return h(
    "div",
    { class: `alarm ${isCalling ? alarm.severity : ""}` },
    h("p", {}, h("span", { class: "level" }, level), " ", showMotor && [h("a", { href: motorPath(motor) }, motor), ": "], h("strong")),
    alarm && h("p", {}, `What to do: ${alarm.action}`),
    h("p", { class: "soft" }, `The ${name} alarm`, alarm && `: ${STATES[alarm.state]}`),
    h(
      "div",
      { class: "row" },
      note,
      alarm && alarm.state !== "acknowledged" && button("Acknowledge", "acknowledge", "primary"),
      shelvedUntil ? button("Unshelve", "unshelve") : isCalling && h("span", { class: "row" }, button("Shelve for", "shelve"), shelf),
      alarm && h("button", { onclick: action(error, () => openReport(motor, name)) }, "Report"),
    ),
    error,
  );
}

// A node, and its `update(motors)`.
export function alarmList({ showMotor = false, only } = {}) {
  const node = h("div", { class: "stack screen-only" });
  const draw = redrawing(node, (boxes) => boxes.map((box) => alarmBox(...box, showMotor)));
  node.update = (motors) => {
    const boxes = Object.entries(motors).flatMap(([motor, { alarms }]) => {
      const known = new Map([...alarms.alarms, ...alarms.cleared_unacknowledged].map((alarm) => [alarm.alarm, alarm]));
      const shelves = new Map(Object.entries(alarms.shelved_until));
      return [...new Set([...known.keys(), ...shelves.keys()])].map((name) => [motor, name, known.get(name), shelves.get(name)]);
    });
    const shown = boxes.filter(([, name]) => !only || name === only);
    // New figures change only the words, so that whoever types a note keeps the focus.
    const lasting = ({ state, severity, action }) => ({ state, severity, action });
    draw(shown.map(([motor, name, alarm, shelvedUntil]) => [motor, name, alarm && lasting(alarm), shelvedUntil]));
    node.querySelectorAll("strong").forEach((words, index) => {
      const message = shown[index][2]?.message ?? "";
      if (words.textContent !== message) words.textContent = message;
    });
  };
  return node;
}

export function eventTable(events) {
  const rows = events.map((event) => [
    h("a", { href: `/events/${event.id}` }, clock(event.time)),
    event.motor,
    event.alarm,
    h("strong", {}, sentence(event.event)),
    [event.message, event.note && h("p", { class: "soft" }, `Note: ${event.note}`)],
  ]);
  return rows.length ? table("history", ["Time", "Motor", "Alarm", "Event", "Message"], rows) : h("p", { class: "soft" }, "No events yet.");
}

export function history(motor, limit) {
  const [list, query] = [h("div"), motor ? `motor=${encodeURIComponent(motor)}` : ""];
  const draw = redrawing(list, (events) => [
    eventTable(events),
    events.length === limit && h("p", { class: "soft" }, `These are the last ${limit}. The export has all.`),
  ]);
  document.addEventListener("changed", poll(3000, async () => draw(await json(`/events?limit=${limit}&${query}`))));
  const exportLink = h("a", { class: "button", href: `/api/events.csv?${query}` }, "Export CSV");
  return panel(null, h("div", { class: "row spread" }, h("h2", {}, "History"), exportLink), list);
}

export function alarmsPage(main) {
  const [list, calm] = [alarmList({ showMotor: true }), h("p", {}, "Nothing needs an answer.")];
  fill(main, h("h1", {}, "Alarms"), list, calm, history(null, 200));
  return (motors) => {
    list.update(motors);
    calm.hidden = list.children.length > 0;
  };
}
