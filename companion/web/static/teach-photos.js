// A step of the wizard that takes photos: with the mounted camera, with the phone, or from its gallery.

import { $, element } from "./shared.js";
import { showHinting } from "./tapping.js";

const WANTED_ROLLS = 3;

export function showSource(image, address) {
  if (image.getAttribute("src") !== address) image.src = address;
}

function showTally(tally) {
  $("tally").hidden = !tally;
  if (!tally) return;
  $("tally-words").textContent = tally.words;
  Object.assign($("tally-bar"), { max: tally.wanted, value: tally.count });
  const groups = tally.groups.map((rolls) => {
    const slots = Array.from({ length: WANTED_ROLLS }, (_, number) => rolls[number]);
    return element("li", {}, ...slots.map((roll) => (roll ? element("img", { src: roll.picture, alt: "" }) : element("span"))));
  });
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
    showTally(step.tally);
    showShots(step, act);
    $("shutter").onclick = () => act(`photo/${step.name}`);
    for (const input of [$("upload"), $("gallery")]) {
      input.onchange = async () => {
        for (const file of [...input.files]) {
          const view = await act(`photo/${step.name}`, file);
          if (!view || view.problem || view.draft?.step?.trial) break;
        }
        input.value = "";
      };
    }
    if (hinting) hinting();
  };
}
