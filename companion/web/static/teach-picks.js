// The wizard's choices, each on a picture of what it is about. Nothing is chosen that was not proposed or tapped.

import { $, element } from "./shared.js";
import { boxAround, drawCard, drawCloseUp, drawPart, photoAt, place, screenHeight } from "./teach-pictures.js";

const SIDES = [["↑", 50, -8], ["→", 108, 50], ["↓", 50, 108], ["←", -8, 50]]; // and their dots, in % of the card
const SHOWN_ROLLS = 3;
const NOTHING = "";

const chosen = (pick) => pick.options.find(({ value }) => value === pick.value);

function grouped(picks, keyOf) {
  const groups = new Map();
  for (const pick of picks) groups.set(keyOf(pick), [...(groups.get(keyOf(pick)) ?? []), pick]);
  return [...groups.values()];
}

function paint({ sign, colour }) {
  const dot = element("span", { class: colour ? "paint" : "paint none" }, sign);
  dot.style.background = colour;
  return dot;
}

function button(attributes, onclick, ...children) {
  return Object.assign(element("button", attributes, ...children), { onclick });
}

function optionButtons(picks, choose) {
  return picks[0].options.map((option) => {
    const attributes = { "aria-pressed": option.value === picks[0].value, "data-value": option.value };
    const label = option.colour ? [paint(option), option.words] : [option.words];
    return button(attributes, () => choose(picks, option.value), ...label);
  });
}

function ask(title, pictures, picks, choose) {
  $("options").querySelector("h2").textContent = title;
  $("option-picture").replaceChildren(...pictures);
  $("option-buttons").replaceChildren(...optionButtons(picks, (...choice) => ($("options").close(), choose(...choice))));
  $("options").showModal();
}

function buttons({ picks }, photo, choose) {
  const picture = (pick) => {
    if (pick.picture) return element("img", { class: "counted", src: pick.picture, alt: "" });
    const canvas = element("canvas");
    drawPart(canvas, photo, boxAround(pick.at, 0.25), [$("wizard").clientWidth - 40, screenHeight() / 5]);
    return element("div", { class: "marked" }, canvas);
  };
  return picks.map((pick) => {
    const numbers = element("div", { class: "numbers" }, ...optionButtons([pick], choose));
    const attributes = { class: chosen(pick) ? "card" : "card missing", name: pick.key.join(".") };
    return element("fieldset", attributes, element("legend", {}, pick.prompt), picture(pick), numbers);
  });
}

function places({ picks }, photo, choose) {
  const [canvas, box] = [element("canvas"), boxAround(picks.flatMap(({ at }) => at), 0.09)];
  drawPart(canvas, photo, box, [$("wizard").clientWidth, Math.max(0.6 * screenHeight(), 360)]);
  const markers = picks.map((pick) => {
    const { words, sign, colour } = chosen(pick);
    const open = () => {
      const closeUp = element("canvas", { width: 240, height: 240 });
      drawCloseUp(closeUp, photo, pick.at[0], Math.max(box[2], box[3]) / 2);
      ask(pick.prompt, [closeUp], [pick], choose);
    };
    const marker = button({ class: "marker", "aria-label": `${pick.prompt}: ${words}`, name: pick.key.join(".") }, open, sign);
    marker.style.background = colour;
    place(marker, pick.at[0], box);
    return marker;
  });
  const legend = picks[0].options.map((option) => element("li", {}, paint(option), option.words));
  return [element("div", { class: "marked" }, canvas, ...markers), element("ul", { class: "legend" }, ...legend)];
}

function sides({ picks }, photo, choose) {
  const names = $("teach").dataset.sides.split("|");
  const cards = grouped(picks, ({ group }) => group).map((own) => {
    const picture = () => {
      const canvas = element("canvas", { width: 240 });
      drawCard(canvas, photo, own[0].at);
      return canvas;
    };
    const dots = own.map((pick, side) => {
      const [arrow, left, top] = SIDES[side];
      const attributes = { class: "marker", name: pick.key.join("."), "aria-label": `${pick.prompt}, ${names[side]}: ${chosen(pick).words}` };
      const open = () => ask(`${pick.prompt}: ${names[side]} ${arrow}`, [picture()], [pick], choose);
      const dot = button(attributes, open, paint(chosen(pick)));
      Object.assign(dot.style, { left: `${left}%`, top: `${top}%` });
      return dot;
    });
    const ends = own.flatMap((pick, side) => (pick.value === NOTHING ? [] : `${SIDES[side][0]}\u00a0${chosen(pick).words}`));
    const street = element("div", { class: "street" }, picture(), ...dots);
    return element("li", { class: "card" }, element("b", {}, own[0].prompt), street, element("small", {}, ends.join(", ")));
  });
  return [element("ul", { class: "street-cards" }, ...cards)];
}

function folders({ picks }, _photo, choose) {
  const pictures = (rolls) => rolls.slice(0, SHOWN_ROLLS).map(({ picture }) => element("img", { src: picture, alt: "" }));
  const groups = grouped(picks, ({ value, group }) => (value === null ? `group ${group}` : `name ${value}`));
  const faces = groups.filter(([first]) => chosen(first)).map((rolls) => {
    const { words } = chosen(rolls[0]);
    const each = rolls.map((roll) =>
      button({ "aria-label": words }, () => ask(roll.prompt, pictures([roll]), [roll], choose), ...pictures([roll])),
    );
    const name = button({ class: "small" }, () => ask(rolls[0].prompt, pictures(rolls), rolls, choose), words);
    return element("div", { class: "card face", "data-face": rolls[0].value }, element("div", { class: "rolls" }, ...each), name);
  });
  const unnamed = groups.find(([first]) => !chosen(first));
  if (!unnamed) return faces;
  $("instruction").textContent = unnamed[0].prompt;
  $("confirm").hidden = true;
  const names = optionButtons(unnamed, choose);
  for (const name of names) name.classList.toggle("used", picks.some(({ value }) => value === name.dataset.value));
  const parts = [element("div", { class: "rolls" }, ...pictures(unnamed)), element("div", { class: "choices" }, ...names)];
  return [element("div", { id: "namer", "data-once": "", "data-roll": unnamed[0].key[0] }, ...parts), ...faces];
}

const LAYOUTS = { buttons, places, sides, folders };

export async function showPicks(step, act) {
  const photo = step.photo && (await photoAt(step.photo));
  const choose = (picks, value) => act("pick", { step: step.name, keys: picks.map(({ key }) => key), value });
  return () => {
    $("picking").hidden = $("confirm").hidden = false;
    const focused = $("picking").querySelector(".marker:focus")?.name;
    const parts = LAYOUTS[step.layout](step, photo, choose);
    const mendable = step.layout !== "buttons" && !$("confirm").hidden;
    $("picking").replaceChildren(mendable ? element("p", { class: "hint" }, $("picking").dataset.how) : "", ...parts);
    if (focused) document.getElementsByName(focused)[0]?.focus({ preventScroll: true });
  };
}
