// Taps on a photo, zoomed in and with a magnifier: a fingertip covers far more than the spot that is meant.

import { $, element } from "./shared.js";
import { boxAround, drawCloseUp, drawPart, photoAt, place, screenHeight, wholeOf } from "./teach-pictures.js";

const GLASS = { side: 140, above: 175, times: 2.5 }; // in the page's pixels
const MARKER_REACH = 16;
const LEAST_HEIGHT = 240;
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let moving = null; // the number of the marker that the family has picked up
let whole = false; // zoomed out

export function forgetTapping() {
  moving = null;
  whole = false;
}

function magnify(photo, point, box) {
  const [canvas, glass] = [$("tap-canvas"), $("glass")];
  const scale = canvas.clientWidth / box[2];
  const [x, y] = [0, 1].map((axis) => (point[axis] - box[axis]) * scale);
  const above = canvas.getBoundingClientRect().top + y > GLASS.above;
  glass.hidden = false;
  drawCloseUp(glass, photo, point, GLASS.side / GLASS.times / scale);
  glass.style.left = `${Math.max(Math.min(x - GLASS.side / 2, canvas.clientWidth - GLASS.side), 0)}px`;
  glass.style.top = `${above ? y - GLASS.above : y + GLASS.above - GLASS.side}px`;
}

function listen(photo, box, from, tapped) {
  const canvas = $("tap-canvas");
  let point = from ?? [box[0] + box[2] / 2, box[1] + box[3] / 2];
  let down = false; // or the end of a tap on what was here before would count
  const moveTo = (...to) => {
    point = to.map((along, axis) => Math.min(Math.max(along, 0), wholeOf(photo)[axis + 2] - 1));
    magnify(photo, point, box);
  };
  const letGo = () => {
    down = false;
    $("glass").hidden = true;
  };
  const follow = (event) => {
    const { left, top, width } = canvas.getBoundingClientRect();
    moveTo(box[0] + ((event.clientX - left) * box[2]) / width, box[1] + ((event.clientY - top) * box[2]) / width);
  };
  const tap = () => {
    letGo();
    tapped(point.map(Math.round));
  };
  canvas.style.touchAction = tapped ? "" : "auto";
  canvas.onpointerdown = tapped && ((event) => ((down = true), follow(event)));
  canvas.onpointermove = tapped && follow;
  canvas.onpointerleave = canvas.onpointercancel = canvas.onblur = letGo;
  canvas.onpointerup = () => down && tap();
  canvas.onkeydown = (event) => {
    const stride = (event.shiftKey ? 0.002 : 0.02) * Math.max(box[2], box[3]);
    if (!tapped) return;
    if (event.key === "Enter") tap();
    else if (event.key in KEYS) moveTo(...point.map((along, axis) => along + KEYS[event.key][axis] * stride));
    else return;
    event.preventDefault();
  };
}

// The photo takes what room there is between the prompt and the buttons, since it cannot be scrolled by touch.
function draw(photo, box, markers, placing) {
  $("tapping").hidden = false;
  const [prompt, area, all] = ["prompt", "tap-area", "tapping"].map((id) => $(id).getBoundingClientRect());
  const above = area.top - prompt.top;
  const below = all.bottom - area.bottom + $("ways-on").offsetHeight + document.querySelector("nav").offsetHeight;
  const height = Math.max(screenHeight() - above - below - 12, LEAST_HEIGHT);
  drawPart($("tap-canvas"), photo, box, [$("wizard").clientWidth, height]);
  $("tap-markers").classList.toggle("placing", placing);
  $("tap-markers").replaceChildren(...markers.filter(([marker, at]) => place(marker, at, box)).map(([marker]) => marker));
  $("tap-canvas").dataset.box = box.join(" ");
}

// For a tap on something that was missed, beside the earlier ones.
export async function showHinting(step, act) {
  const photo = await photoAt(step.trial.photo);
  return () => {
    const markers = step.trial.hints.map((at) => [element("span", { class: "marker button" }), at]);
    [$("hint-help").hidden, $("tap-how").hidden, $("move-how").hidden] = [false, false, true];
    draw(photo, wholeOf(photo), markers, true);
    listen(photo, wholeOf(photo), step.trial.hints.at(-1), (tap) => act("hint", { step: step.name, tap }));
  };
}

function zoomedTo(step, tap, photo) {
  if (whole || !step.region) return wholeOf(photo);
  const placed = step.taps.map(({ at }) => at).filter(Boolean);
  const [left, top, width, height] = boxAround([...step.region, ...placed], 0.03);
  const [from, to] = tap && width > height ? tap.across : [0, 1];
  return [left + from * width, top, (to - from) * width, height];
}

export async function showTaps(step, act) {
  const [photo, example] = await Promise.all([photoAt(step.photo), photoAt(step.example)]);
  const exampleSpan = Math.max(...boxAround(step.taps.map((tap) => tap.example), 0).slice(2)) / 2.5;

  function tapped(number, point, box) {
    const reach = (MARKER_REACH * box[2]) / $("tap-canvas").clientWidth;
    const other = step.taps.findIndex(({ at }, index) => at && index !== number && Math.hypot(at[0] - point[0], at[1] - point[1]) < reach);
    const own = step.taps[number].at;
    const taps = own && other >= 0 ? { [number]: step.taps[other].at, [other]: own } : { [number]: point };
    act("tap", { step: step.name, taps }, () => (moving = null));
  }

  function show() {
    const number = moving ?? step.taps.findIndex(({ at }) => !at);
    const tap = step.taps[number];
    const again = (change) => () => (change(), show());
    $("instruction").textContent = tap?.prompt ?? step.instruction;
    $("tapping").dataset.tap = number;
    $("tap-example").hidden = $("tap-how").hidden = !tap;
    $("move-how").hidden = $("confirm").hidden = Boolean(tap);
    $("hint-help").hidden = true;
    if (tap) drawCloseUp($("tap-example").firstChild, example, tap.example, exampleSpan);
    const complete = step.taps.every(({ at }) => at);
    $("untap").hidden = !tap || (number === 0 && !complete);
    $("untap").onclick = again(() => (moving = complete ? null : number - 1));
    $("zoom").hidden = !step.region;
    $("zoom").ariaPressed = whole;
    $("zoom").onclick = again(() => (whole = !whole));
    const markers = step.taps.flatMap(({ at, label, prompt }, index) => {
      const attributes = { class: index === number ? "marker moving" : "marker", "aria-label": prompt };
      const marker = element("button", attributes, element("b", {}, label));
      marker.onclick = again(() => ((moving = index), $("tap-canvas").focus({ preventScroll: true })));
      return at ? [[marker, at]] : [];
    });
    const box = zoomedTo(step, tap, photo);
    draw(photo, box, markers, Boolean(tap));
    listen(photo, box, tap?.at ?? step.taps[number - 1]?.at, tap ? (point) => tapped(number, point, box) : null);
    $("prompt").scrollIntoView();
  }
  return show;
}
