// A motor's live picture, with its scale and what is drawn over it. Positions are shares of its size.

import { json, motorPath, poll, Refusal, request } from "./api.js";
import { fill, h, showBlob, svg } from "./dom.js";
import { reading } from "./words.js";

export const outline = (corners, kind) => svg("polygon", { class: kind, points: corners.join(" ") });

export function tag([x, y], text) {
  const node = h("span", { class: "tag" }, text);
  node.style[x > 0.6 ? "right" : "left"] = `${100 * (x > 0.6 ? 1 - x : x)}%`;
  node.style[y > 0.08 ? "bottom" : "top"] = `${100 * (y > 0.08 ? 1 - y : y)}%`;
  return node;
}

export const topLeft = (corners) => [0, 1].map((axis) => Math.min(...corners.map((corner) => corner[axis])));

export function configured({ regions, masks }) {
  return [
    Object.values(masks).map((corners) => outline(corners, "mask")),
    Object.values(regions).map((corners) => outline(corners, "region")),
  ];
}

export class LivePicture {
  file = "frame.jpg";
  #unit = "levels";
  #problem = "Waiting for the picture…";

  constructor(motor, everyMs) {
    this.motor = motor;
    this.image = h("img", { alt: `Thermal picture of ${motor}`, draggable: "false" });
    this.shapes = svg("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" });
    [this.tags, this.pointerTag, this.notice] = [h("div"), h("div"), h("div", { class: "notice" })];
    this.node = h("div", { class: "picture" }, this.image, this.shapes, this.tags, this.pointerTag, this.notice);
    this.scale = h("div", { class: "scale soft" });
    this.image.onload = () => {
      // An analog grabber's pixels are not square, so only a turned camera changes the usual shape.
      this.node.style.aspectRatio = this.image.naturalHeight > this.image.naturalWidth ? "3 / 4" : "";
    };
    queueMicrotask(() => (this.reload = poll(everyMs, () => this.#load())));
  }

  update({ status, temperatures }) {
    this.#unit = temperatures.unit ?? this.#unit;
    this.#problem = status.health === "failure" ? status.message : status.camera_up ? "" : "Waiting for the picture…";
    this.#showNotice(this.#problem);
  }

  positionOf({ clientX, clientY }) {
    const { left, top, width, height } = this.node.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
  }

  readUnderPointer() {
    let position;
    const follow = (event) => (position = this.positionOf(event));
    this.node.addEventListener("pointermove", follow);
    this.node.addEventListener("pointerdown", follow);
    // A finger that lifts keeps its reading, since it was covering it.
    this.node.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && (position = null));
    poll(200, async () => {
      const at = position;
      const answer = at && (await json(`${motorPath(this.motor)}/reading?x=${at[0]}&y=${at[1]}`));
      fill(this.pointerTag, answer && tag(at, reading(answer.value, answer.unit)));
    });
  }

  #showNotice(text) {
    this.notice.textContent = text;
    this.node.classList.toggle("stale", Boolean(text));
  }

  async #load() {
    const { top, bottom } = this.node.getBoundingClientRect();
    if (bottom < 0 || top > innerHeight) return;
    try {
      const response = await request(`${motorPath(this.motor)}/${this.file}`);
      showBlob(this.image, await response.blob());
      const isDifference = this.file !== "frame.jpg";
      const unit = isDifference && this.#unit === "celsius" ? "kelvin" : this.#unit;
      const [low, high] = ["low", "high"].map((end) => reading(Number(response.headers.get(`scale-${end}`)), unit));
      this.scale.classList.toggle("difference", isDifference);
      fill(this.scale, isDifference ? "As when healthy" : low, h("div"), isDifference ? `${high} hotter` : high);
      this.#showNotice(this.#problem);
    } catch (error) {
      this.#showNotice(this.#problem || (error instanceof Refusal ? `No picture: ${error.message}.` : "No new picture."));
    }
  }
}
