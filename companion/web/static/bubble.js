// What the owl says: the ruling, and under it the reminders.

import { $, element, icon } from "./shared.js";

const CUES = {
  start: "🏁", stop: "✋", right: "✅", pity: "🙈", fault: "❌", ask: "❓", turn: "👉",
  roll: "🎲", warning: "⚠️", fanfare: "🎉", win: "🏆", loss: "😿", aside: "💡",
};

export function linesOf({ ruling, said, asides, question, game, troubles }) {
  // A trouble has its own card above, and the rules have their own pages.
  const elsewhere = [...ruling.map(({ text }) => text), ...Object.values(troubles)];
  const unshown = said.some(({ event }) => event === "nothing_taught") ? ["how_to_play", "camera_lost"] : ["how_to_play"];
  const reminders = said.filter(({ text, event }) => !elsewhere.includes(text) && !unshown.includes(event));
  const settled = question || [...ruling, ...said].some(({ text, cue }) => text === game?.now || cue === "fault");
  if (game?.now && !settled) reminders.push({ text: game.now, cue: "none" });
  const apartFrom = (others) => (line) => !others.some(({ text }) => text === line.text);
  const coaching = asides.filter(apartFrom(ruling)).map((line) => ({ ...line, cue: "aside" }));
  return { ruling, reminders: [...reminders.filter(apartFrom(coaching)), ...coaching] };
}

export function showLines({ ruling, reminders }) {
  const line = ({ text, cue }) => element("p", {}, CUES[cue] ? icon(`${CUES[cue]} `) : "", text);
  const has = (lines, ...cues) => lines.some(({ cue }) => cues.includes(cue));
  const mood = (lines) => (has(lines, "fault") ? "fault" : has(lines, "right", "fanfare", "win") ? "right" : "");
  for (const [part, lines] of [[$("ruling"), ruling], [$("reminders"), reminders]]) {
    // A screen reader says again whatever is put back.
    if (part.dataset.lines !== JSON.stringify(lines)) part.replaceChildren(...lines.map(line));
    part.dataset.lines = JSON.stringify(lines);
    part.className = mood(lines);
  }
  $("play").classList.toggle("won", has(ruling, "win"));
}
