// The Play screen: shows the table's state, and sends presses and taps.

import { $, element, icon, order, post } from "./shared.js";

const CUES = {
  start: "🏁", stop: "✋", right: "✅", pity: "🙈", fault: "❌", ask: "❓", turn: "👉",
  roll: "🎲", warning: "⚠️", fanfare: "🎉", win: "🏆", loss: "😿",
};
const CHOICES = {
  yes: "👍", no: "👎", carry_on: "▶️", new_game: "✨", start_over: "🔄", leave_game: "🚪",
  pair_a_phone: "📱", switch_off: "🌙", face: "🎲", roll_for_us: "🦉", players: "🧒",
  from_the_table: "👀", change_players: "🧒",
};
const shown = new Map();

// Redraws a part only when it changes, so that focus stays and a screen reader does not repeat itself.
function update(part, content, draw) {
  const key = JSON.stringify(content);
  if (shown.get(part) !== key) draw(content);
  shown.set(part, key);
}

function tally({ icon: emoji, count, most, words }) {
  const missing = Array.from({ length: Math.max(0, most - count) }, () => element("span", { class: "missing" }));
  return element("span", { class: "tally", role: "img", "aria-label": words }, emoji.repeat(count), ...missing);
}

function showSaid(said) {
  const cues = said.map(({ cue }) => cue);
  const good = ["right", "fanfare", "win"].some((cue) => cues.includes(cue));
  $("bubble").className = cues.includes("fault") ? "fault" : good ? "right" : "";
  $("bubble").replaceChildren(...said.map(({ text, cue }) => element("p", {}, icon(CUES[cue] ?? ""), ` ${text}`)));
  $("go-teach").hidden = !said.some(({ event }) => event === "nothing_taught");
}

function showQuestion(question) {
  const hadFocus = $("choices").contains(document.activeElement);
  const buttons = (question?.choices ?? []).map((choice, index) => {
    const picture = choice.icon || CHOICES[choice.name];
    const button = element("button", { class: choice.icon ? "picture" : "" }, picture ? icon(picture) : "", choice.text);
    button.onclick = () => order("answer", { question: question.number, path: [index] });
    return button;
  });
  $("choices").replaceChildren(...buttons);
  if (buttons.length && !$("play").hidden) $("choices").scrollIntoView({ block: "center" });
  if (hadFocus) (buttons[0] ?? document.querySelector(".go")).focus({ preventScroll: true });
}

function showSeats(seats) {
  const turn = () => element("span", { role: "img", "aria-label": $("seats").dataset.turn }, "▶ ");
  $("seats").replaceChildren(
    ...seats.map((seat) =>
      element(
        "li",
        { class: seat.turn ? "card turn" : "card" },
        element("b", {}, seat.turn ? turn() : "",seat.away ? icon("💤") : "", seat.name),
        ...seat.tallies.map(tally),
      ),
    ),
  );
}

export function showState({ game, said, question, picture, troubles, mode }) {
  $("play").dataset.mode = mode;
  $("title").textContent = game?.title ?? "Tabletop Companion";
  $("game-icon").textContent = game?.icon ?? "";
  $("helps").hidden = !game;
  const settled = question || said.some(({ text, cue }) => text === game?.now || cue === "fault");
  update("said", game?.now && !settled ? [...said, { text: game.now, cue: "none" }] : said, showSaid);
  update("question", question, showQuestion);
  update("seats", game?.seats ?? [], showSeats);
  update("shared", game?.shared ?? [], (tallies) => {
    $("shared").hidden = !tallies.length;
    const caption = (words) => element("small", { "aria-hidden": "true" }, words);
    $("shared").replaceChildren(...tallies.map((one) => element("span", {}, tally(one), caption(one.words))));
  });
  update("picture", picture, (number) => {
    $("judged").hidden = number === null;
    if (number !== null) $("judged").src = `/api/judged.jpg?look=${number}`;
  });
  $("judged").alt = game?.picture_words ?? "";
  update("troubles", Object.values(troubles), (all) => {
    $("troubles").hidden = !all.length;
    $("troubles").querySelector("ul").replaceChildren(...all.map((why) => element("li", {}, why)));
  });
}

for (const button of document.querySelectorAll("[data-button]")) {
  button.onclick = () => order("press", { button: button.dataset.button });
}

$("wrong").onclick = async () => {
  // A move entered by hand, or a full disk, leaves no report. The ruling is overruled all the same.
  const report = $("judged").hidden ? null : await post("/api/reports").catch(() => null);
  await order("overrule");
  $("report").hidden = !report;
  if (report) $("report").href = report.download;
};
