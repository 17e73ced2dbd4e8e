// Chooses the page, keeps it fed with the motors' state, and says when the daemon is lost.

import { alarmsPage } from "./alarms.js";
import { json, poll, Refusal } from "./api.js";
import { fill, h } from "./dom.js";
import { eventPage } from "./event.js";
import { motorPage } from "./motor.js";
import { overviewPage } from "./overview.js";
import { setupPage } from "./setup.js";
import { calling, clock } from "./words.js";

const main = document.querySelector("main");
const banner = document.querySelector("#connection");
const [, section, name, part] = location.pathname.split("/").map(decodeURIComponent);

// A page fills `main`, and returns the function that takes each new state of all motors.
async function open(motors) {
  if (section === "alarms") return alarmsPage(main);
  if (section === "events") return eventPage(main, name);
  if (section === "motors") return (part ? setupPage : motorPage)(main, name);
  return overviewPage(main, Object.keys(motors));
}

function showConnection(problem) {
  banner.hidden = !problem;
  if (banner.textContent !== problem) banner.textContent = problem;
  document.body.classList.toggle("disconnected", Boolean(problem));
}

let update, names, lastHeard;
const refresh = poll(700, async () => {
  let state;
  try {
    state = await json("/motors");
  } catch (error) {
    const why = error instanceof Refusal ? `The daemon refuses this page: ${error.message}.` : "No connection to the daemon.";
    document.title = "Not connected · thermotor";
    return showConnection(lastHeard ? `${why} What you see is from ${clock(lastHeard)}.` : why);
  }
  lastHeard = Date.now();
  showConnection("");
  const { node, motors } = state;
  if ((names ??= Object.keys(motors).join()) !== Object.keys(motors).join()) return location.reload();

  const count = Object.values(motors).flatMap(calling).length;
  document.title = `${count ? `(${count}) ` : ""}${section === "motors" ? name : node} · thermotor`;
  document.querySelector("#node").textContent = node;
  update ??= open(motors).catch((error) => {
    update = undefined;
    fill(main, h("p", { class: "error" }, `This page cannot be shown: ${error.message}.`));
  });
  (await update)?.(motors);
});
document.addEventListener("changed", refresh);
