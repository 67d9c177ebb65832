// The Play screen: shows the table's state, and sends presses and taps.

import { linesOf, showLines } from "./bubble.js";
import { drawing, picture, useLessons } from "./drawing.js";
import { expectNews, gotNews } from "./once.js";
import { openReport } from "./reports.js";
import { $, complain, element, icon, order, post, saved } from "./shared.js";

const REPORT_MOVES = 3; // its link stays while the right move is entered, and for two more
const shown = new Map();
let state = { question: null, said: [] };
let reportedAt; // the move of the report on offer
let headStartGiven; // in which game

// Redraws a part only when it changes, so that focus stays and a screen reader does not repeat itself.
function update(part, content, draw) {
  const key = JSON.stringify(content);
  if (shown.get(part) === key) return;
  shown.set(part, key);
  draw(content);
  if (["lines", "choices", "offered", "moves"].includes(part)) gotNews();
}

function send(name, more) {
  expectNews();
  return order(name, more).then((sent) => sent || gotNews());
}

const answer = (index) => send("answer", { question: state.question.number, path: [index] });
const touch = (tap) => ("choice" in tap ? answer(tap.choice) : send("touch", tap));
const isEmptyBox = () => state.said.some(({ event }) => event === "nothing_taught");

function isAnsweredOnTheDrawing() {
  const places = state.game?.drawing.places.filter(({ tap }) => "choice" in tap).length;
  return places > Math.max(1, state.question?.choices.length / 2);
}

function tally({ icon: emoji, count, most, words }) {
  const missing = Array.from({ length: Math.max(0, most - count) }, () => element("span", { class: "missing" }));
  const held = Array.from({ length: count }, () => element("span", {}, emoji));
  return element("span", { class: "tally", role: "img", "aria-label": words }, ...held, ...missing);
}

function showChoices(choices) {
  const hadFocus = $("choices").contains(document.activeElement);
  const buttons = choices.map((choice, index) => {
    const button = element("button", { "data-choice": choice.name }, picture(choice.picture), element("span", {}, choice.text));
    button.onclick = () => answer(index);
    return button;
  });
  $("choices").replaceChildren(...buttons);
  $("choices").className = buttons.length > 3 ? "many" : "";
  if (hadFocus) (buttons[0] ?? $("go")).focus({ preventScroll: true });
}

function showOffer(offered) {
  const buttons = [...$("choices").children];
  buttons.forEach((button, index) => {
    button.ariaCurrent = index === offered ? "true" : null;
    button.classList.toggle("by-other", buttons.length === 2 && index === 1);
  });
  for (const place of $("drawing").querySelectorAll(".answers")) {
    place.ariaCurrent = Number(place.dataset.answer) === offered ? "true" : null;
  }
  $("play").classList.toggle("on-the-drawing", isAnsweredOnTheDrawing());
  if ($("play").hidden || !buttons.length || isEmptyBox()) return;
  // Where the drawing takes the answer, it is what has to be in view.
  const answering = !offered && isAnsweredOnTheDrawing();
  if (!offered) scrollTo(0, 0);
  (answering ? $("drawing") : buttons[offered]).scrollIntoView({ block: "nearest" });
}

function showSeats(seats) {
  const turn = () => element("span", { class: "pointer", role: "img", "aria-label": $("seats").dataset.turn }, "👇");
  const card = (seat) => {
    const inside = element(
      seat.tap ? "button" : "div",
      { class: seat.turn ? "seat turn" : "seat" },
      element("span", { class: "who" }, icon(seat.away ? "💤" : seat.animal), element("b", {}, seat.name)),
      element("span", { class: "held" }, ...seat.tallies.map(tally)),
      seat.turn ? turn() : "",
    );
    if (seat.tap) inside.onclick = () => touch(seat.tap);
    return element("li", {}, inside);
  };
  $("seats").replaceChildren(...seats.map(card));
}

function showDrawing([drawn]) {
  const focused = document.activeElement?.dataset?.place;
  $("drawing").replaceChildren(drawn ? drawing(drawn, touch) : "");
  $("drawing").hidden = !drawn;
  $("tap-hint").hidden = !drawn?.places.some(({ tap }) => "place" in tap);
  if (focused) $("drawing").querySelector(`[data-place="${focused}"]`)?.focus({ preventScroll: true });
}

export function showState(newest) {
  state = newest;
  const { game, question, mode } = state;
  useLessons(game?.lessons);
  $("play").dataset.mode = mode;
  $("title").textContent = game?.title ?? "Tabletop Companion";
  $("game-icon").textContent = game?.icon ?? "";
  $("whose-turn").textContent = game?.seats.find((seat) => seat.turn)?.animal ?? "";
  $("helps").hidden = !game || mode === "paused";
  $("choices").dataset.question = question?.number ?? "";
  $("empty-box").hidden = !isEmptyBox();
  update("moves", game?.moves ?? null, () => {});
  update("lines", linesOf(state), showLines);
  update("drawing", [game?.drawing, game?.lessons], showDrawing);
  update("choices", [question?.choices ?? [], game?.lessons], ([choices]) => showChoices(choices));
  update("report", state.report, (report) => {
    reportedAt = game?.moves;
    if (report && !$("play").hidden) scrollTo(0, 0); // "That was wrong" is at the foot of the page, and what comes of it at the top
  });
  $("report").hidden = !state.report || !game || game.moves >= reportedAt + REPORT_MOVES;
  update("offered", [question?.offered, question?.number, game?.lessons, state.report], ([offered]) => showOffer(offered));
  update("seats", game?.seats ?? [], showSeats);
  update("shared", game?.shared ?? [], (tallies) => {
    $("shared").hidden = !tallies.length;
    const caption = (words) => element("small", { "aria-hidden": "true" }, words);
    $("shared").replaceChildren(...tallies.map((one) => element("span", {}, tally(one), caption(one.words))));
  });
  update("picture", state.camera ? state.picture : null, (number) => {
    $("judged").hidden = number === null;
    if (number !== null) $("judged").src = `/api/judged.jpg?look=${number}`;
  });
  $("judged").alt = game?.picture_words ?? "";
  $("head-start").hidden = state.head_start_for === null || !game || headStartGiven === game.number;
  update("asking", question?.picture ?? [], (shapes) => $("asking").replaceChildren(shapes.length ? picture(shapes) : ""));
}

// An answer names its question, so a Go that comes late cannot take a choice that nobody has seen.
$("go").onclick = () => {
  if (state.question) answer(state.question.offered);
  else order("press", { button: "go" });
};
$("back").onclick = () => send("press", { button: "back" });
$("other").onclick = () => (state.question ? send : order)("press", { button: "other" });

$("wrong").onclick = () => send("overrule");
$("report").onclick = () => openReport(state.report).catch(complain);
$("head-start").onclick = async () => {
  headStartGiven = state.game.number;
  await post("/api/voice", { head_start_player: state.head_start_for + 1 }).then(() => saved(), complain);
  showState(state);
};
