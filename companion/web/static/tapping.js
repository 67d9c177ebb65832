// Taps on a photo, with a magnifier: a fingertip covers far more than the spot that is meant.

import { $ } from "./shared.js";

const ZOOM_PIXELS = 110; // of the photo, across the magnifier
const KEYS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function ring(pen, [x, y], radius, colour = "#ffc63a") {
  for (const [width, stroke] of [[radius / 2, "#2d2630"], [radius / 4, colour]]) {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.lineWidth = width;
    pen.strokeStyle = stroke;
    pen.stroke();
  }
}

export function drawCloseUp(canvas, photo, [x, y], span) {
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(photo, x - span / 2, y - span / 2, span, span, 0, 0, canvas.width, canvas.height);
  ring(pen, [canvas.width / 2, canvas.height / 2], canvas.width / 16);
}

function drawWithRings(canvas, photo, points, radius) {
  [canvas.width, canvas.height] = [photo.naturalWidth, photo.naturalHeight];
  const pen = canvas.getContext("2d");
  pen.drawImage(photo, 0, 0);
  for (const point of points) ring(pen, point, canvas.width * radius);
}

function magnify(photo, point) {
  const [canvas, glass] = [$("tap-photo"), $("magnifier")];
  const scale = canvas.clientWidth / canvas.width;
  glass.hidden = false;
  drawCloseUp(glass, photo, point, ZOOM_PIXELS);
  glass.style.left = `${Math.min(Math.max(point[0] * scale - 70, 0), canvas.clientWidth - 140)}px`;
  glass.style.top = `${point[1] * scale - 175}px`;
}

// Resolves with the point, or with null for Back.
function nextTap(photo, from) {
  const canvas = $("tap-photo");
  let point = from;
  const moveTo = (x, y) => {
    point = [Math.min(Math.max(x, 0), canvas.width - 1), Math.min(Math.max(y, 0), canvas.height - 1)];
    magnify(photo, point);
  };
  return new Promise((resolve) => {
    canvas.onpointerdown = canvas.onpointermove = (event) => {
      const box = canvas.getBoundingClientRect();
      const scale = canvas.width / box.width;
      moveTo((event.clientX - box.left) * scale, (event.clientY - box.top) * scale);
    };
    canvas.onpointerleave = () => ($("magnifier").hidden = true);
    canvas.onpointerup = () => resolve(point.map(Math.round));
    canvas.onkeydown = (event) => {
      const stride = event.shiftKey ? 2 : 20;
      if (event.key === "Enter") resolve(point.map(Math.round));
      else if (event.key in KEYS) moveTo(point[0] + KEYS[event.key][0] * stride, point[1] + KEYS[event.key][1] * stride);
      else return;
      event.preventDefault();
    };
    $("untap").onclick = $("retake").onclick = () => resolve(null);
  });
}

function offer(hinting) {
  for (const id of ["hint-help", "retake"]) $(id).hidden = !hinting;
  $("untap").hidden = $("tap-example").parentElement.hidden = hinting;
}

// A tap on something that was missed, beside the earlier ones. Resolves with null for another photo instead.
export async function collectHint(photo, earlier) {
  offer(true);
  $("tapping").dataset.tap = `hint-${earlier.length}`;
  drawWithRings($("tap-photo"), photo, earlier, 0.008);
  const point = await nextTap(photo, earlier.at(-1) ?? [photo.naturalWidth / 2, photo.naturalHeight / 2]);
  $("magnifier").hidden = true;
  return point;
}

// Resolves with a point for each tap, or with null where the parent goes back past the first.
export async function collectTaps(photo, taps, example, exampleScale) {
  const points = [];
  offer(false);
  while (points.length < taps.length) {
    const tap = taps[points.length];
    $("instruction").textContent = `${tap.prompt} (${points.length + 1}/${taps.length})`;
    $("tapping").dataset.tap = points.length;
    drawWithRings($("tap-photo"), photo, points, 0.008);
    drawWithRings($("tap-example"), example, [tap.example.map((along) => along * exampleScale)], 0.025);
    const point = await nextTap(photo, points.at(-1) ?? [photo.naturalWidth / 2, photo.naturalHeight / 2]);
    $("magnifier").hidden = true;
    if (point) points.push(point);
    else if (!points.pop()) return null;
  }
  return points;
}
