// The Set-up screen: names and voice, aiming, the rolling area and the lens.

import { onArea, showArea } from "./area.js";
import { $, attempt, complain, element, get, inView, order, pause, post, saved, toast } from "./shared.js";

const PAIRING_MILLISECONDS = 120_000;
const form = $("settings");
const all = (name) => [...form.querySelectorAll(`[name=${name}]`)];
let inAGame = false;
let newest; // request

const VALUES = {
  house_rules: () => all("house_rules").filter((input) => input.checked).map((input) => input.value),
  language: () => form.language.value,
  volume: () => Number(form.volume.value),
  mute: () => form.mute.checked,
};

// What another phone has saved shows here too, except in a field that is being filled in.
function showSeats(settings) {
  for (const key of ["names", "levels"]) {
    all(key).forEach((input, seat) => input === document.activeElement || (input.value = settings[key][seat] ?? ""));
  }
}

async function change(changes) {
  try {
    const sent = (newest = post("seat" in changes ? "/api/settings/seat" : "/api/settings", changes));
    const settings = await sent;
    if (sent === newest) showSeats(settings);
  } catch (error) {
    complain(error);
    return enterSetUp().catch(() => {}); // shows what still holds
  }
  $("oops").hidden = true;
  if ("mains_hertz" in changes) saved(form.dataset.nextStart);
  else if ("house_rules" in changes && inAGame) saved(form.dataset.nextGame);
  else saved();
}

const tell = async (path) => toast((await post(path)).words);

async function keepAdvising() {
  for (;;) {
    if (inView($("advice"))) {
      const lines = await post(`/api/aim?paper=${$("paper").value}`).then(
        (aim) => aim.advice.map((line) => `${aim.flaws.length ? "👉" : "👍"} ${line}`),
        (error) => [error.message],
      );
      if (lines.join("") !== $("advice").textContent) {
        $("advice").replaceChildren(...lines.map((line) => element("li", {}, line)));
      }
    }
    await pause(1000);
  }
}

export async function enterSetUp() {
  const settings = await get("/api/settings");
  for (const key of ["names", "levels"]) all(key).forEach((input, seat) => (input.value = settings[key][seat] ?? ""));
  $("record").checked = settings.record;
  all("house_rules").forEach((input) => (input.checked = settings.house_rules.includes(input.value)));
  form.language.value = settings.language;
  form.volume.value = settings.volume;
  form.mute.checked = settings.mute;
  $("mains").value = settings.mains_hertz;
  showArea(settings.rolling_area);
}

form.onsubmit = (event) => event.preventDefault();
form.onchange = ({ target, target: { name } }) =>
  change(name in VALUES ? { [name]: VALUES[name]() } : { seat: all(name).indexOf(target), [name]: target.value });
$("mains").onchange = () => change({ mains_hertz: Number($("mains").value) });
onArea((area) => change({ rolling_area: area }));
document.addEventListener("state", ({ detail: { game, mode, said } }) => {
  inAGame = Boolean(game) && mode !== "over";
  if (said.at(-1)?.event === "paired" && $("toast").textContent.endsWith(location.host)) toast(said.at(-1).text);
});
$("pair").onclick = async () => {
  if (await order("pair")) toast(`${$("pair").dataset.words} ${location.host}`, PAIRING_MILLISECONDS);
};
$("switch-off").onclick = async () => {
  if (await order("ask_to_switch_off")) location.hash = "play";
};
$("focus").onclick = () => attempt(() => tell("/api/focus"));
$("lens-view").onclick = () => attempt(() => tell("/api/lens/view"));
$("lens-fit").onclick = () => attempt(() => tell("/api/lens/fit"));
keepAdvising();
