// The Set-up screen: names and voice, aiming, the rolling area and the lens.

import { $, attempt, complain, element, get, inView, pause, post } from "./shared.js";

const WHOLE_TABLE = [0, 0, 1, 1];
const form = $("settings");
const all = (name) => [...form.querySelectorAll(`[name=${name}]`)];
const edges = [...document.querySelectorAll(".edge")];
const change = (changes) => post("/api/settings", changes).catch(complain);

const VALUES = {
  names: () => all("names").map((input) => input.value),
  house_rules: () => all("house_rules").filter((input) => input.checked).map((input) => input.value),
  language: () => form.language.value,
  volume: () => Number(form.volume.value),
  mute: () => form.mute.checked,
};

function showArea() {
  const area = edges.map((edge) => Number(edge.value));
  const [left, top, right, bottom] = area.map((share) => share * 100);
  $("area").hidden = String(area) === String(WHOLE_TABLE);
  $("area").style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  return $("area").hidden ? null : area;
}

async function tell(path) {
  $("set-up-words").textContent = (await post(path)).words;
  $("set-up-words").hidden = false;
  $("set-up-words").scrollIntoView({ block: "center" });
}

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
  all("names").forEach((input, seat) => (input.value = settings.names[seat] ?? ""));
  all("house_rules").forEach((input) => (input.checked = settings.house_rules.includes(input.value)));
  edges.forEach((edge, side) => (edge.value = (settings.rolling_area ?? WHOLE_TABLE)[side]));
  form.language.value = settings.language;
  form.volume.value = settings.volume;
  form.mute.checked = settings.mute;
  $("mains").value = settings.mains_hertz;
  showArea();
}

form.onsubmit = (event) => event.preventDefault();
form.onchange = ({ target }) => change({ [target.name]: VALUES[target.name]() });
$("mains").onchange = () => change({ mains_hertz: Number($("mains").value) });
for (const edge of edges) {
  edge.oninput = showArea;
  edge.onchange = () => change({ rolling_area: showArea() });
}
$("focus").onclick = () => attempt(() => tell("/api/focus"));
$("lens-view").onclick = () => attempt(() => tell("/api/lens/view"));
$("lens-fit").onclick = () => attempt(() => tell("/api/lens/fit"));
keepAdvising();
