// The Teach screen: a wizard that takes a lesson's photos and answers, one step at a time.

import { $, attempt, complain, element, get, icon, loaded, onPhoto, post, working } from "./shared.js";
import { collectHint, collectTaps, drawCloseUp } from "./tapping.js";

const STAGES = ["shooting", "tapping", "confirming"];
const SKIPPED = Symbol("skipped");
const CLOSE_UP_SHARE = 0.09; // of the photo's width: about a card

function stage(shown, instruction) {
  for (const name of STAGES) $(name).hidden = name !== shown;
  $("instruction").textContent = instruction;
  scrollTo(0, 0);
  $(shown === "tapping" ? "tap-photo" : "instruction").focus({ preventScroll: true });
}

const pressed = (...ids) => new Promise((resolve) => ids.forEach((id) => ($(id).onclick = () => resolve(id))));

// Resolves with the phone's photo, or with nothing for the mounted camera's.
const shutter = () =>
  new Promise((resolve) => {
    $("shutter").onclick = () => resolve(undefined);
    $("skip").onclick = () => resolve(SKIPPED);
    onPhoto($("upload"), async (file) => resolve(file));
  });

function showPicks(picks, photo) {
  const selects = picks.map((pick) => {
    const options = pick.options.map(([, words]) => element("option", {}, words));
    const select = element("select", { "aria-label": pick.prompt, name: pick.key.join("."), required: "" }, ...options);
    // With nothing proposed it stays empty, so that a hurried parent cannot confirm a guess.
    select.selectedIndex = pick.options.findIndex(([value]) => value === pick.proposed);
    return select;
  });
  // Picks with one prompt, such as the four sides of a street card, share a close-up.
  $("picks").replaceChildren(
    ...[...new Set(picks.map((pick) => pick.prompt))].map((prompt) => {
      const { at } = picks.find((pick) => pick.prompt === prompt);
      const closeUp = at ? element("canvas", { width: 120, height: 120 }) : "";
      if (at) drawCloseUp(closeUp, photo, at, photo.naturalWidth * CLOSE_UP_SHARE);
      const own = selects.filter((_, index) => picks[index].prompt === prompt);
      return element("li", {}, element("label", { class: "card" }, prompt, closeUp, ...own));
    }),
  );
  return () => picks.map((pick, index) => [pick.key, pick.options[selects[index].selectedIndex][0]]);
}

// Asks for a tap on what the error says was missed. Resolves with false where the parent prefers another photo.
async function hint({ path, photo, hints }, error) {
  stage("tapping", error.message[0].toUpperCase() + error.message.slice(1));
  const tap = await collectHint(photo, hints);
  if (!tap) return false;
  await working(() => post(`${path}/hint`, { tap }));
  hints.push(tap);
  return true;
}

// Resolves with what the photo shows, or with null for another photo.
async function look(shot, taps) {
  for (;;) {
    try {
      return await working(() => post(`${shot.path}/look`, { taps }));
    } catch (error) {
      if (!error.tap || error.retake !== shot.name) throw error;
      if (!(await hint(shot, error))) return null;
    }
  }
}

// One photo, until the parent confirms it. Resolves with its answers, and whether another should follow.
async function takePhoto(lesson, index, number) {
  const step = lesson.steps[index];
  const path = `/api/teach/${lesson.subject}/${index}/${number}`;
  $("progress").value = index;
  $("wizard").dataset.photo = step.photo.replace("{}", number);
  for (;;) {
    try {
      stage(null, ""); // no button may show before it works
      if (lesson.practice) await post(`${path}/pose`).catch(() => {});
      $("example").src = `${path}/example.jpg`;
      stage("shooting", step.series ? `${step.instruction} (${number})` : step.instruction);
      $("skip").hidden = step.least > 0;
      const file = await shutter();
      if (file === SKIPPED) return await post(`${path}/skip`).then(() => null);
      const photo = await working(async () => loaded((await post(`${path}/photo`, file)).picture));
      let taps = [];
      if (step.taps.length) {
        const example = await loaded(`${path}/example.jpg`);
        stage("tapping", "");
        taps = await collectTaps(photo, step.taps, example, example.naturalWidth / lesson.example_size[0]);
        if (!taps) continue;
      }
      const shot = { name: `${step.photo.replace("{}", number)}.jpg`, path, photo, hints: [] };
      const found = await look(shot, taps);
      if (!found) continue;
      $("found").src = found.picture;
      const picked = showPicks(found.picks, photo);
      $("more").hidden = !step.series || number < step.least;
      stage("confirming", found.words);
      let choice;
      do choice = await pressed("confirm", "more", "again");
      while (choice !== "again" && ![...$("picks").querySelectorAll("select")].every((pick) => pick.reportValidity()));
      if (choice === "again") continue;
      const answers = [...step.taps.map((tap, at) => [tap.key, taps[at]]), ...picked()];
      return { ...shot, answers, more: step.series && (choice === "more" || number < step.least) };
    } catch (error) {
      complain(error);
    }
  }
}

async function teach(subject) {
  const begun = await attempt(() => post(`/api/teach/${subject}/begin`));
  if (!begun) return;
  const lesson = { ...begun, subject };
  const taken = new Map();
  const take = async (index, number) => {
    const photo = await takePhoto(lesson, index, number);
    if (!photo) return false;
    taken.set(photo.name, { ...photo, index, number });
    return photo.more;
  };
  $("cancel").onclick = () => attempt(() => post(`/api/teach/${subject}/cancel`)).then(() => leave(null));
  $("progress").max = lesson.steps.length;
  $("lessons").hidden = true;
  $("wizard").hidden = false;
  for (const index of lesson.steps.keys()) for (let number = 1; await take(index, number); ) number += 1;
  for (;;) {
    try {
      const answers = [...taken.values()].flatMap((photo) => photo.answers);
      return leave((await working(() => post(`/api/teach/${subject}/finish`, { answers }))).warnings);
    } catch (error) {
      if (!error.tap || !taken.has(error.retake)) complain(error);
      else if (await hint(taken.get(error.retake), error).catch(complain)) continue;
      // What is no photo's fault lies in the answers.
      const photos = [...taken.values()];
      const { index, number } = taken.get(error.retake) ?? photos.findLast((p) => p.answers.length) ?? photos.at(-1);
      await take(index, number);
    }
  }
}

function leave(warnings) {
  $("wizard").hidden = true;
  $("lessons").hidden = false;
  $("taught").hidden = !warnings;
  $("warnings").replaceChildren(...(warnings ?? []).map((warning) => element("li", {}, warning)));
  return enterTeach().catch(complain);
}

function examplesOf({ name, title, examples_words: words }) {
  const { forget } = $("examples").dataset;
  const button = element("button", { class: "small", "data-forget": name, "aria-label": `${forget}: ${title}` }, forget);
  button.onclick = () => attempt(() => post(`/api/teach/${name}/forget`).then(enterTeach));
  return element("li", { class: "card row" }, element("p", {}, element("b", {}, title), words), button);
}

export async function enterTeach() {
  const subjects = await get("/api/teach");
  $("examples").replaceChildren(...subjects.filter((subject) => subject.examples).map(examplesOf));
  const buttons = subjects.map(({ name, icon: picture, title, taught }) => {
    const badge = taught ? element("small", {}, `✓ ${$("subjects").dataset.taught}`) : "";
    const button = element("button", { class: "picture", "data-subject": name }, icon(picture), title, badge);
    button.onclick = () => teach(name);
    return button;
  });
  $("subjects").replaceChildren(...buttons);
}
