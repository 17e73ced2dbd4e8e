// One event, with its snapshot. Printed, it is the report for a work order.

import { alarmList, eventTable } from "./alarms.js";
import { json, motorPath, poll, request } from "./api.js";
import { facts, fill, h, panel, redrawing, showBlob } from "./dom.js";
import { clock, excess, forecast, LEVELS, percent, reading, sentence } from "./words.js";

// The events of this alarm from the raise before `event` to the next one, newest first.
function episode(event, events) {
  const own = events.filter(({ alarm }) => alarm === event.alarm);
  const raiseBefore = (index) => own.slice(index).find((each) => each.event === "raised");
  const at = own.findIndex(({ id }) => id === event.id);
  return at < 0 ? [event] : own.filter((_, index) => raiseBefore(index) === raiseBefore(at));
}

function picture(event, file, caption, missing) {
  const [node, image] = [h("div", {}, h("p", { class: "soft" }, missing)), h("img", { alt: caption })];
  let triesLeft = 3; // a snapshot is written a moment after its event
  poll(1000, async () => {
    if (image.src || triesLeft-- <= 0) return;
    showBlob(image, await (await request(`/events/${event.id}/${file}`)).blob());
    fill(node, h("p", { class: "soft" }, caption), image);
  });
  return node;
}

export async function eventPage(main, id) {
  const event = await json(`/events/${encodeURIComponent(id)}`);
  const readEpisode = async () => episode(event, await json(`/events?motor=${encodeURIComponent(event.motor)}&limit=1000`));
  const shown = (await readEpisode()).find((each) => each.seq <= event.seq && ["raised", "changed"].includes(each.event)) ?? event;
  const [alarms, timeline] = [alarmList({ only: event.alarm }), h("div")];
  const drawTimeline = redrawing(timeline, eventTable);
  document.addEventListener("changed", poll(5000, async () => drawTimeline(await readEpisode())));
  fill(
    main,
    h(
      "div",
      { class: "row spread" },
      h("h1", {}, h("a", { href: motorPath(event.motor) }, event.motor), `: ${shown.message}`),
      h("button", { class: "screen-only", onclick: () => print() }, "Print for the work order"),
    ),
    alarms,
    panel(
      null,
      facts({
        [sentence(shown.event)]: clock(shown.time),
        Where: `${event.node} / ${event.motor}`,
        Severity: LEVELS[shown.severity],
        "Found by": `The ${event.alarm} alarm`,
        Confidence: shown.confidence !== null && percent(shown.confidence),
        Region: shown.region,
        Measured: shown.unit && reading(shown.measured, shown.unit),
        Expected: shown.unit && reading(shown.expected, shown.unit),
        Excess: shown.unit && excess(shown.excess, shown.unit),
        Forecast: shown.forecast && forecast(shown.forecast),
        "What to do": h("strong", {}, shown.action),
        Reference: shown.id,
      }),
    ),
    panel(
      null,
      h(
        "div",
        { class: "pair" },
        picture(shown, "snapshot.jpg", "At the alarm", "No snapshot was kept for this event."),
        picture(shown, "baseline.jpg", "When healthy", "There was no baseline to compare with."),
      ),
    ),
    panel("What happened", timeline),
    h("div", { class: "paper-only" }, ["Found:", "Done:", "Name and date:"].map((label) => h("p", {}, label))),
  );
  return (motors) => alarms.update(Object.hasOwn(motors, event.motor) ? { [event.motor]: motors[event.motor] } : {});
}
