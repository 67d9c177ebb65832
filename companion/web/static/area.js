// The rolling area, dragged on the camera's picture: left, top, right and bottom, as shares of it.

import { $ } from "./shared.js";

const LEAST_SPAN = 0.06; // a little more than the settings allow; less is a tap, or a slip
const KEY_STEP = 0.05;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const within = (value, low, high) => Math.min(Math.max(value, low), high);
const hasRoom = ([left, top, right, bottom]) => Math.min(right - left, bottom - top) >= LEAST_SPAN;
const picture = $("area-picture");
let area = null;

function draw(shown) {
  $("area").hidden = !shown;
  if (!shown) return;
  const [left, top, right, bottom] = shown.map((share) => share * 100);
  $("area").style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
}

export function showArea(newest) {
  area = newest;
  draw(area);
  $("anywhere").hidden = !area;
}

function shareAt({ clientX, clientY }) {
  const { left, top, width, height } = picture.getBoundingClientRect();
  return [within((clientX - left) / width, 0, 1), within((clientY - top) / height, 0, 1)];
}

const spanned = ([x, y], [toX, toY]) => [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)];

function moved([left, top, right, bottom], across, down) {
  const [x, y] = [within(across, -left, 1 - right), within(down, -top, 1 - bottom)];
  return [left + x, top + y, right + x, bottom + y];
}

// From a corner it is resized, from inside it is moved, and from anywhere else it is drawn anew.
function dragFrom(event) {
  const [x, y] = shareAt(event);
  const corner = event.target.dataset.opposite?.split(" ").map((side) => area[side]);
  if (!corner && event.target === $("area")) return ([toX, toY]) => moved(area, toX - x, toY - y);
  return (to) => spanned(corner ?? [x, y], to);
}

export function onArea(save) {
  const keep = (newest) => {
    if (newest && !hasRoom(newest)) return draw(area);
    const rounded = newest?.map((share) => Math.round(share * 1000) / 1000) ?? null;
    if (String(rounded) !== String(area)) save(rounded);
    showArea(rounded);
  };
  picture.onpointerdown = (down) => {
    if (!down.isPrimary) return;
    const areaAt = dragFrom(down);
    picture.setPointerCapture(down.pointerId);
    picture.onpointermove = (event) => event.isPrimary && draw(areaAt(shareAt(event)));
    picture.onpointerup = picture.onpointercancel = (event) => {
      if (!event.isPrimary) return;
      picture.onpointermove = picture.onpointerup = picture.onpointercancel = null;
      keep(event.type === "pointerup" ? areaAt(shareAt(event)) : area);
    };
  };
  // The arrows move it, and with Shift its lower right corner.
  picture.onkeydown = (event) => {
    if (!Object.hasOwn(ARROWS, event.key)) return;
    event.preventDefault();
    const [x, y] = ARROWS[event.key].map((way) => way * KEY_STEP);
    const [left, top, right, bottom] = area ?? [0.3, 0.3, 0.7, 0.7];
    const resized = [left, top, within(right + x, 0, 1), within(bottom + y, 0, 1)];
    keep(event.shiftKey ? resized : moved([left, top, right, bottom], x, y));
  };
  $("anywhere").onclick = () => keep(null);
}
