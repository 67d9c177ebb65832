// Above every screen: what is wrong, with its mend, and how far a lesson has been learnt again.

import { $, attempt, element, post } from "./shared.js";

// Some families do without these for good, so they do not push the game aside.
const FOLDED = ["camera", "panel", "voice"];
let shown = {};
let wasPlaying = null;

function mendsFor(key) {
  const mends = element("div", { class: "mends" });
  for (const template of document.querySelectorAll("template[data-mends]")) {
    if (template.dataset.mends.split(" ").includes(key.split(":")[0])) mends.append(template.content.cloneNode(true));
  }
  for (const button of mends.querySelectorAll("button")) {
    button.onclick = () => attempt(() => post("/api/mend", { trouble: key }));
  }
  for (const link of mends.querySelectorAll("[data-opens]")) {
    link.onclick = () => {
      const card = $(link.dataset.opens);
      card.open = true;
      setTimeout(() => card.scrollIntoView({ block: "start" }), 100); // once its screen is shown
    };
  }
  return mends;
}

function showTroubles(troubles) {
  if (JSON.stringify(troubles) === JSON.stringify(shown)) return;
  const all = Object.entries(troubles).filter(([key]) => key !== "disk" || !troubles.room);
  if (all.some(([key]) => !(key in shown) && !FOLDED.includes(key))) $("standing").open ||= !wasPlaying;
  shown = troubles;
  $("standing").hidden = !all.length;
  $("standing-count").textContent = all.length;
  $("standing-first").textContent = all[0]?.[1] ?? "";
  $("standing-list").replaceChildren(...all.map(([key, words]) => element("li", {}, element("p", {}, words), mendsFor(key))));
}

function showLearning({ learning, waiting, game }) {
  $("learning").hidden = !learning || (Boolean(game) && !waiting);
  $("learning-title").textContent = $("learning-title").dataset[waiting ? "waiting" : "ahead"];
  $("learning-step").textContent = learning?.doing ?? "";
}

// It folds away when a game begins, so that the children's screen stays theirs.
document.addEventListener("state", ({ detail: state }) => {
  showTroubles(state.troubles);
  showLearning(state);
  if (state.game && !wasPlaying) $("standing").open = false;
  wasPlaying = Boolean(state.game);
  document.body.classList.toggle("in-a-game", wasPlaying);
});
