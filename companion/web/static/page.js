// The tabs, the live views, and the connection that keeps every phone in step.

import { stayAwake } from "./awake.js";
import { enterCheck } from "./check.js";
import { showState } from "./play.js";
import { enterSetUp } from "./set-up.js";
import { $, complain, get, inView, order, pause } from "./shared.js";
import { enterTeach } from "./teach.js";

const SCREENS = { play: async () => {}, teach: enterTeach, check: enterCheck, "set-up": enterSetUp };
// The companion speaks every five seconds. A phone that slept gets no error, only silence.
const SILENCE_MILLISECONDS = 12000;
let newest = null; // the table's state, while the companion can be reached

// Between games, the Play screen may be left lying for hours.
const keepAwake = () => stayAwake("playing", Boolean(newest && $("asleep").hidden && (newest.game || $("play").hidden)));

function showScreen() {
  const wanted = location.hash.slice(1);
  const shown = Object.hasOwn(SCREENS, wanted) ? wanted : "play";
  for (const name of Object.keys(SCREENS)) $(name).hidden = name !== shown;
  for (const tab of document.querySelectorAll("nav a")) tab.ariaCurrent = tab.hash === `#${shown}` ? "page" : null;
  $("oops").hidden = $("toast").hidden = true;
  scrollTo(0, 0);
  keepAwake();
  SCREENS[shown]().catch(complain);
}

function connect() {
  const events = new EventSource("/api/events");
  let timer;
  const reconnectIn = (milliseconds) => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      events.close();
      connect();
    }, milliseconds);
  };
  reconnectIn(SILENCE_MILLISECONDS);
  events.onmessage = ({ data }) => {
    const state = JSON.parse(data);
    if (state.language !== document.documentElement.lang) location.reload();
    if (!newest && $("oops-text").textContent === $("oops").dataset.offline) $("oops").hidden = true;
    newest = state;
    $("offline").hidden = true;
    $("asleep").hidden = state.said.at(-1)?.event !== "goodbye";
    document.body.classList.toggle("without-camera", !state.camera);
    keepAwake();
    showState(state);
    document.dispatchEvent(new CustomEvent("state", { detail: state }));
    reconnectIn(SILENCE_MILLISECONDS);
  };
  events.onerror = () => {
    // A refusal may mean that this phone is no longer paired, which any other request acts on.
    if (events.readyState === EventSource.CLOSED) get("/api/state").catch(() => {});
    $("offline").hidden = false;
    newest = null;
    keepAwake();
    events.close();
    reconnectIn(1000);
  };
}

async function refreshLiveViews() {
  for (;;) {
    for (const view of [...document.querySelectorAll("img.live")].filter(inView)) {
      const frame = await fetch("/api/live.jpg").then((got) => (got.status === 200 ? got.blob() : null)).catch(() => null);
      view.hidden = !frame;
      if (!frame) continue;
      const earlier = view.src;
      view.src = URL.createObjectURL(frame);
      await view.decode().catch(() => {});
      URL.revokeObjectURL(earlier);
    }
    await pause(400);
  }
}

for (const button of document.querySelectorAll("[data-order]")) button.onclick = () => order(button.dataset.order);
$("oops-close").onclick = () => ($("oops").hidden = true);
addEventListener("hashchange", showScreen);
showScreen();
connect();
refreshLiveViews();
