// The voice's part of Set up: its level, this phone as the speaker, and the head start.

import { $, complain, element, get, post, saved, toast } from "./shared.js";
import { canSpeak, startSpeaking, stopSpeaking } from "./speaking.js";

const form = $("voice");

function show(settings) {
  const { nobody, player, seats } = $("head-starters").dataset;
  const name = (number) => (number ? settings.names[number - 1] || player.replace("{number}", number) : nobody);
  const chips = Array.from({ length: Number(seats) + 1 }, (_, number) =>
    element("label", { class: "row" }, element("input", { type: "radio", name: "head_start_player", value: number }), name(number)),
  );
  $("head-starters").replaceChildren(...chips);
  for (const key of ["voice", "head_start_player", "head_start_seconds"]) form[key].value = settings[key];
  form.help_in_races.checked = settings.help_in_races;
  showHeadStart();
}

function showHeadStart() {
  $("head-start-seconds").value = form.head_start_seconds.value;
  $("head-start-row").hidden = !Number(form.head_start_player.value);
}

const refresh = () => location.hash === "#set-up" && get("/api/voice").then(show, () => {});

function choosePhone({ checked, dataset }) {
  if (!checked) return stopSpeaking();
  if (canSpeak(document.documentElement.lang)) return startSpeaking();
  $("phone-speaks").checked = false;
  toast(dataset.noVoice);
}

form.oninput = showHeadStart;
form.onchange = async ({ target }) => {
  if (target === $("phone-speaks")) return choosePhone(target);
  try {
    await post("/api/voice", { [target.name]: { voice: target.value, help_in_races: target.checked }[target.name] ?? Number(target.value) });
    saved();
  } catch (error) {
    complain(error);
    refresh();
  }
};
addEventListener("hashchange", refresh);
$("settings").addEventListener("change", () => setTimeout(refresh, 1000)); // a name, once it is saved
refresh();
