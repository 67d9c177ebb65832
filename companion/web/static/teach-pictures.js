// Parts of a lesson's photos, drawn on canvases. A box is [left, top, width, height] in a photo's pixels.

import { loaded } from "./shared.js";

const KEPT_PHOTOS = 4;
const photos = new Map();

// A stored photo never changes under its address, so the last few are kept.
export async function photoAt(address) {
  if (!photos.has(address)) photos.set(address, await loaded(address));
  for (const old of [...photos.keys()].slice(0, -KEPT_PHOTOS)) if (old !== address) photos.delete(old);
  return photos.get(address);
}

// Unlike innerHeight, it does not grow while a phone zooms out on something too wide.
export const screenHeight = () => document.documentElement.clientHeight;
export const wholeOf = (photo) => [0, 0, photo.naturalWidth, photo.naturalHeight];

// With a margin, as a share of its longer side.
export function boxAround(points, margin) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  const [width, height] = [Math.max(...xs) - left, Math.max(...ys) - top];
  const room = Math.max(margin * Math.max(width, height), 8);
  return [left - room, top - room, width + 2 * room, height + 2 * room];
}

// As large as fits into that many of the page's pixels.
export function drawPart(canvas, photo, [left, top, width, height], most) {
  const scale = Math.min(most[0] / width, most[1] / height);
  Object.assign(canvas.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  [canvas.width, canvas.height] = [width, height].map((side) => Math.round(side * scale * devicePixelRatio));
  canvas.getContext("2d").drawImage(photo, left, top, width, height, 0, 0, canvas.width, canvas.height);
}

// Whether it lies within the box.
export function place(marker, [x, y], [left, top, width, height]) {
  const shares = [(x - left) / width, (y - top) / height];
  [marker.style.left, marker.style.top] = shares.map((share) => `${100 * share}%`);
  return shares.every((share) => share >= 0 && share <= 1);
}

export function drawCloseUp(canvas, photo, [x, y], span) {
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.drawImage(photo, x - span / 2, y - span / 2, span, span, 0, 0, canvas.width, canvas.height);
  const radius = canvas.width / 9;
  for (const [width, colour] of [[radius / 2, "#2d2630"], [radius / 4, "#ffc63a"]]) {
    pen.beginPath();
    pen.arc(canvas.width / 2, canvas.height / 2, radius, 0, 2 * Math.PI);
    Object.assign(pen, { lineWidth: width, strokeStyle: colour });
    pen.stroke();
  }
}

// What lies within the corners, clockwise from the top left, upright.
export function drawCard(canvas, photo, corners) {
  const [origin, right, , below] = corners;
  const [across, down] = [right, below].map(([x, y]) => [x - origin[0], y - origin[1]]);
  canvas.height = (canvas.width * Math.hypot(...down)) / Math.hypot(...across);
  const toPhoto = new DOMMatrix([...across, ...down, ...origin]).scale(1 / canvas.width, 1 / canvas.height);
  const pen = canvas.getContext("2d");
  pen.setTransform(toPhoto.inverse());
  pen.drawImage(photo, 0, 0);
}
