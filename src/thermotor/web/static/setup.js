// Setting a motor up: aiming, regions, commissioning and recording.

import { action, json, motorPath, poll } from "./api.js";
import { fill, h, panel, redrawing } from "./dom.js";
import { regionEditor } from "./editor.js";
import { LivePicture } from "./picture.js";
import { learning, sentence } from "./words.js";

function jobPanel(motor, kind, title, about, controls, readOptions) {
  const path = `${motorPath(motor)}/job`;
  const [progress, error] = [h("div", { role: "status" }), h("p", { class: "error", role: "alert" })];
  const send = (options) => action(error, async () => (await json(path, options()), refresh()));
  const start = h("button", { class: "primary", onclick: send(() => ({ method: "POST", body: { job: kind, ...readOptions() } })) }, title);
  const stop = h("button", { onclick: send(() => ({ method: "DELETE" })), hidden: true }, "Stop");
  const draw = redrawing(progress, (job) => {
    if (job?.job !== kind) return null;
    if (job.state === "running") return [h("progress", { value: job.progress_ratio }), h("p", {}, job.message)];
    return h("p", { class: job.state === "failed" ? "error" : null }, `${sentence(job.state)}: ${job.message}`);
  });
  const refresh = poll(1000, async () => {
    const job = await json(path);
    start.disabled = job?.state === "running";
    stop.hidden = !(start.disabled && job.job === kind);
    draw(job);
  });
  return panel(null, h("div", { class: "stack" }, about, h("div", { class: "row" }, controls), h("div", { class: "row" }, start, stop), progress, error));
}

export async function setupPage(main, motor) {
  const description = await json(`${motorPath(motor)}/description`);
  const [picture, learned] = [new LivePicture(motor, 250), h("p", { class: "soft" })];
  const replace = h("input", { type: "checkbox" });
  const label = h("input", { type: "text", value: "healthy", "aria-label": "Condition" });
  const minutes = h("select", { "aria-label": "For how long" }, [20, 5, 60, 480].map((value) => h("option", { value }, `${value} minutes`)));
  const about = (title, text, ...more) => h("div", {}, h("h2", {}, title), h("p", {}, text), more);

  picture.readUnderPointer();
  fill(
    main,
    h("h1", {}, "Set up ", h("a", { href: motorPath(motor) }, motor)),
    h("div", { class: "columns" }, panel(null, picture.node, picture.scale), regionEditor(motor, picture, description)),
    h(
      "div",
      { class: "pair" },
      jobPanel(
        motor,
        "commission",
        "Start commissioning",
        about("Vouch for the healthy motor", "The motor is learned unaided. If you are sure that it is healthy, commissioning takes all that it does in the next 15 minutes as normal. You can close the page.", learned),
        h("label", {}, replace, " Forget all that was learned before"),
        () => ({ replace: replace.checked }),
      ),
      jobPanel(
        motor,
        "record",
        "Start recording",
        about("Record labelled frames", "Saves a frame every 5 s under the motor's present condition, for training and replay."),
        [label, minutes],
        () => ({ label: label.value.trim(), minutes: Number(minutes.value) }),
      ),
    ),
  );
  return (motors) => {
    picture.update(motors[motor]);
    learned.textContent = `Baseline: ${learning(motors[motor].status)}.`;
  };
}
