// The Check screen: one photo from the phone, and its ruling.

import { openReport } from "./reports.js";
import { $, attempt, element, get, icon, onPhoto, post } from "./shared.js";

const TONES = { right: "✅", fault: "❌", unsure: "❓", plain: "📏" };

function line({ words, tone, picture }, index) {
  const number = element("b", { class: `number ${tone}` }, index + 1);
  const ruling = element("p", { class: "row" }, number, element("span", {}, words), icon(TONES[tone]));
  // The whole picture is enough for what is right.
  const closer = ["fault", "unsure"].includes(tone) ? element("img", { class: "photo", alt: "", src: picture }) : "";
  return element("li", { class: `card ${tone}` }, ruling, closer);
}

function dispute(subject, { check: name, statements }) {
  const selects = statements.map(({ answers, read }) => {
    const known = answers.some(([value]) => value === read) ? answers : [[read, "?"], ...answers];
    const options = known.map(([value, words]) => element("option", { value: JSON.stringify(value) }, words));
    return Object.assign(element("select", {}, ...options), { value: JSON.stringify(read) });
  });
  $("dispute-rows").replaceChildren(...statements.map(({ words }, at) => element("label", { class: "row" }, words, selects[at])));
  $("dispute-save").onclick = () =>
    attempt(async () => {
      const answers = selects.map(({ value }) => JSON.parse(value));
      await openReport((await post(`/api/check/${subject}/wrong`, { check: name, answers })).report);
    });
  $("dispute").showModal();
}

async function check(subject, file) {
  $("check-result").hidden = true;
  const { words, picture, parts, ...disputed } = await post(`/api/check/${subject}`, file);
  $("check-wrong").onclick = () => dispute(subject, disputed);
  $("checked").src = picture;
  $("checked-lines").replaceChildren(...(parts.length ? parts.map(line) : [element("li", { class: "card" }, words)]));
  $("check-result").hidden = false;
  await $("checked").decode().catch(() => {});
  $("check-result").scrollIntoView({ block: "start" });
}

export async function enterCheck() {
  $("check-result").hidden = true;
  const taught = await get("/api/check");
  $("teach-first").hidden = taught.length > 0;
  $("check-how").hidden = !taught.length;
  $("checks").replaceChildren(
    ...taught.map((subject) => {
      const input = element("input", { type: "file", accept: "image/*", capture: "environment", "data-check": subject.name });
      onPhoto(input, (file) => attempt(() => check(subject.name, file)));
      return element("label", { class: "button" }, icon(subject.icon), subject.title, input);
    }),
  );
}
