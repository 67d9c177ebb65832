// This phone as the companion's camera. It sends a few frames a second, each as soon as the last has arrived.

import { stayAwake } from "./awake.js";
import { $, Refused, complain, get, pause, post, toast } from "./shared.js";

const WISH = "phone-films";
const FRAME_MILLISECONDS = 165; // the companion watches no more often
const LATE_MILLISECONDS = 60; // a frame that comes so late does not cost the next
const QUALITY = { best: 0.9, least: 0.5, step: 0.1 };
const RETRY_MILLISECONDS = 1000;
const view = $("filming");
const canvas = document.createElement("canvas");
let filming = null; // the stream, and the companion's terms

const nextFrame = () =>
  new Promise((resolve) => (view.requestVideoFrameCallback ? view.requestVideoFrameCallback(resolve) : setTimeout(resolve)));

function show() {
  view.hidden = $("film-stop").hidden = !filming;
  $("film-start").hidden = Boolean(filming);
  stayAwake("filming", Boolean(filming));
}

function letGo() {
  filming?.stream.getTracks().forEach((track) => track.stop());
  filming = view.srcObject = null;
  show();
}

async function snap(own) {
  const scale = Math.min(1, own.most_pixels / Math.max(view.videoWidth, view.videoHeight));
  const size = [view.videoWidth, view.videoHeight].map((side) => Math.floor(side * scale));
  if (size.join() !== [canvas.width, canvas.height].join()) [canvas.width, canvas.height] = size;
  canvas.getContext("2d").drawImage(view, 0, 0, ...size);
  const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", own.quality));
  if (jpeg?.size <= own.most_bytes) return jpeg;
  own.quality = Math.max(QUALITY.least, own.quality - QUALITY.step);
  return null;
}

async function deliver(own, jpeg) {
  const answer = await fetch(`/api/camera/${own.sender}/frame`, { method: "POST", body: jpeg }).catch(() => null);
  if (filming !== own) return;
  if (!answer) {
    own.wasCutOff = true;
    return pause(RETRY_MILLISECONDS);
  }
  if (answer.status === 410 && own.wasCutOff) Object.assign(own, await post("/api/camera").catch(() => ({}))); // it has restarted
  else if ([401, 409, 410].includes(answer.status)) {
    localStorage.removeItem(WISH);
    letGo();
    toast((await answer.json()).error);
  }
  own.wasCutOff = false;
}

async function send(own) {
  for (let takenAt = -Infinity, sending; filming === own; ) {
    await nextFrame();
    if (filming !== own || performance.now() - takenAt < FRAME_MILLISECONDS) continue;
    takenAt = Math.max(takenAt + FRAME_MILLISECONDS, performance.now() - LATE_MILLISECONDS);
    const jpeg = await snap(own);
    await sending;
    sending = jpeg && deliver(own, jpeg);
  }
}

async function start() {
  const video = { facingMode: { ideal: "environment" }, width: { ideal: 2304 }, height: { ideal: 1296 } };
  const stream = await navigator.mediaDevices.getUserMedia({ video }).catch(() => {
    throw new Refused({ error: $("film-start").dataset.refused });
  });
  letGo();
  const own = (filming = { stream, quality: QUALITY.best });
  try {
    Object.assign(own, await post("/api/camera"));
  } catch (error) {
    letGo();
    throw error;
  }
  view.srcObject = stream;
  view.classList.add("large"); // for aiming, until it is tapped
  localStorage.setItem(WISH, "yes");
  show();
  await view.play().catch(() => {});
  send(own);
}

async function refresh() {
  const { https_port: port, in_use: inUse } = await get("/api/camera");
  $("film-insecure").hidden = isSecureContext;
  $("film-secure").hidden = !isSecureContext;
  $("film-https").hidden = !port;
  $("film-https").href = `https://${location.hostname}:${port}/#set-up`;
  $("film-stop").hidden = !(filming || inUse);
}

$("film-start").onclick = () => start().catch(complain);
$("film-stop").onclick = () => {
  localStorage.removeItem(WISH);
  letGo();
  post("/api/camera/any/stop").catch(complain);
};
view.onclick = () => view.classList.toggle("large");
$("film").ontoggle = () => $("film").open && refresh().catch(complain);
// A phone that has slept has lost its camera.
document.addEventListener("visibilitychange", () => {
  if (document.hidden || !filming) return;
  if (filming.stream.active) view.play().catch(() => {});
  else start().catch(complain);
});
document.addEventListener("state", ({ detail: { camera } }) => ($("film").open ||= !camera && isSecureContext && location.protocol === "https:"));
if (localStorage.getItem(WISH) && isSecureContext) start().catch(complain);
