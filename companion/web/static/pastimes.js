// What lies around a game: how to play it, read aloud page by page, and the family's records.

import { drawing } from "./drawing.js";
import { $, complain, element, get, icon, pause, post, toast } from "./shared.js";

// With no voice, a page stays for as long as reading it aloud takes.
const MILLISECONDS_A_LETTER = 75;
const BETWEEN_PAGES_MILLISECONDS = 1200;
const RACE_TIME_MILLISECONDS = 6000;
const seconds = new Intl.NumberFormat(document.documentElement.lang, { style: "unit", unit: "second", unitDisplay: "narrow" });
let playing, guide, size, page, reading, lastSeen, lastRaces;

async function showPage(number) {
  const mine = (reading = {});
  const { words, shapes } = guide.pages[(page = number)];
  $("guide-games").hidden = true;
  $("guide-page").hidden = false;
  $("guide-picture").replaceChildren(drawing({ size, shapes, places: [] }));
  $("guide-words").textContent = words;
  $("guide-dots").textContent = guide.pages.map((_, other) => (other === number ? "●" : "○")).join("");
  $("guide-back").disabled = !number;
  $("guide-next").disabled = number === guide.pages.length - 1;
  await post(`/api/guides/${guide.name}/${number}`);
  await pause(words.length * MILLISECONDS_A_LETTER);
  while (reading === mine && (await get("/api/guides/speaking")).speaking) await pause(300);
  await pause(BETWEEN_PAGES_MILLISECONDS);
  if (reading === mine && !$("guide-next").disabled) turnTo(number + 1);
}

const turnTo = (number) => showPage(number).catch(complain);

async function openGuide() {
  const guides = await get("/api/guides");
  const begin = (game) => ((guide = game), turnTo(0));
  const choice = (game) => Object.assign(element("button", { class: "picture" }, icon(game.icon), game.title), { onclick: () => begin(game) });
  size = guides.size;
  $("guide-games").replaceChildren(...guides.games.map(choice));
  $("guide-games").hidden = false;
  $("guide-page").hidden = $("guide-back").disabled = $("guide-next").disabled = true;
  $("guide").showModal();
  if (playing) begin(guides.games.find(({ name }) => name === playing));
}

function table({ icon: emoji, title, played, record, players }) {
  const { wins, fastest } = $("records").dataset;
  const head = (sign, words) => element("th", { "aria-label": words }, sign);
  const time = (best) => element("td", best === record ? { class: "record" } : {}, best ? seconds.format(best) : "");
  const row = (player) => element("tr", {}, element("th", {}, player.name), element("td", {}, `${player.wins}`), record ? time(player.fastest) : "");
  const heads = element("tr", {}, element("td"), head("🏆", wins), record ? head("⏱️", fastest) : "");
  const rows = players.length ? element("table", {}, element("thead", {}, heads), element("tbody", {}, ...players.map(row))) : "";
  return [element("h2", {}, icon(emoji), " ", title), element("p", {}, played), rows];
}

async function refreshRecords() {
  const games = await get("/api/records");
  $("records-games").replaceChildren(...games.flatMap(table));
  $("show-records").hidden = !games.length;
  const race = games.find(({ name, last_race }) => name === playing && last_race && lastRaces && lastRaces[name] !== last_race);
  if (race && lastSeen.endsWith("true")) {
    toast(`⏱️ ${seconds.format(race.last_race)} ${race.last_race === race.record ? "🏆" : ""}`, RACE_TIME_MILLISECONDS);
  }
  lastRaces = Object.fromEntries(games.map(({ name, last_race }) => [name, last_race]));
}

$("how-to-play").onclick = () => openGuide().catch(complain);
$("guide-back").onclick = () => turnTo(page - 1);
$("guide-next").onclick = () => turnTo(page + 1);
$("guide-close").onclick = () => $("guide").close();
$("guide").onclose = () => {
  if (reading) post(`/api/guides/${guide.name}/${guide.pages.length}`).catch(() => {});
  reading = null;
};
$("show-records").onclick = () => refreshRecords().then(() => $("records").showModal(), complain);
document.addEventListener("state", ({ detail: { game, mode, ruling } }) => {
  playing = game?.name;
  const seen = `${mode === "over"} ${ruling.some(({ cue }) => cue === "fanfare")}`;
  if (seen !== lastSeen) refreshRecords().catch(() => {});
  lastSeen = seen;
});
