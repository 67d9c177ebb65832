// A step of the wizard that takes photos: with the mounted camera, with the phone, or from its gallery.

import { $, element, pause, toast } from "./shared.js";
import { showHinting } from "./tapping.js";

const WANTED_ROLLS = 3;

export function showSource(image, address) {
  if (image.getAttribute("src") !== address) image.src = address;
}

function showTally(tally, act) {
  $("tally").hidden = !tally;
  if (!tally) return;
  $("tally-words").textContent = tally.words;
  Object.assign($("tally-bar"), { max: tally.wanted, value: tally.count });
  const removable = ({ name, picture }) => {
    const button = element("button", { "data-remove": name, "aria-label": $("teach").dataset.remove }, element("img", { src: picture, alt: "" }));
    return Object.assign(button, { onclick: () => act("remove", { photo: name }) });
  };
  const groups = tally.groups.map((rolls) => {
    const slots = Array.from({ length: Math.max(WANTED_ROLLS, rolls.length) }, (_, number) => rolls[number]);
    return element("li", {}, ...slots.map((roll) => (roll ? removable(roll) : element("span"))));
  });
  $("groups-how").hidden = !groups.length;
  $("groups").replaceChildren(...groups);
}

function showShots(step, act) {
  const shots = (step.hands_free || step.trial ? [] : step.photos).map(({ name, words, marked }) => {
    const remove = element("button", { class: "small", "data-remove": name }, $("teach").dataset.remove);
    remove.onclick = () => act("remove", { photo: name });
    const row = element("div", { class: "row" }, element("p", {}, words && `✓ ${words}`), step.tally || step.optional ? remove : "");
    return element("li", { class: "card right" }, element("img", { class: "photo", src: marked, alt: "" }), row);
  });
  $("shots").replaceChildren(...shots.reverse());
}

// Those after a photo that is questioned wait for the answer.
async function sendAll(files, step, act) {
  const next = $("next-photo");
  const isOpen = () => !$("wizard").hidden;
  const isQuestioned = () => !$("teach-busy").hidden || (!$("problem").hidden && !next.hidden);
  while (files.length && isOpen()) {
    const view = await act(`photo/${step.name}`, files.shift());
    if (!view) break;
    if (!files.length || !(view.problem || view.draft?.step?.trial)) continue;
    Object.assign(next, { hidden: false, textContent: next.dataset.words.replace("{count}", files.length) });
    next.onclick = () => act("dismiss", {}).then(() => (next.hidden = true));
    while (isOpen() && isQuestioned()) await pause(100);
    next.hidden = true;
  }
  if (files.length) toast(next.dataset.left.replace("{count}", files.length));
}

export async function showPhotos(step, act) {
  const hinting = step.trial?.verdict === "needs_tap" && (await showHinting(step, act));
  return () => {
    const has = step.tally ? step.tally.enough : step.photos.length > 0;
    const done = has && !step.trial && (!step.tally || step.tally.count >= step.tally.wanted);
    $("shooting").hidden = $("shutter").hidden = $("by-phone").hidden = false;
    $("hands-free").hidden = !step.hands_free;
    $("go-on").hidden = !has || Boolean(step.trial);
    $("go-on").classList.toggle("main", done);
    $("shutter").classList.toggle("main", !done && !step.hands_free);
    $("skip").hidden = !step.optional || has;
    $("gallery").multiple = Boolean(step.tally);
    showSource($("example"), step.example);
    if (step.tally?.advice) $("instruction").textContent = step.tally.advice;
    showTally(step.tally, act);
    showShots(step, act);
    $("shutter").onclick = () => act(`photo/${step.name}`);
    for (const input of [$("upload"), $("gallery")]) {
      input.onchange = async () => {
        const files = [...input.files];
        await sendAll(files, step, act);
        input.value = "";
      };
    }
    if (hinting) hinting();
  };
}
