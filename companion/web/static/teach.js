// The Teach screen: the lessons, and the wizard's talk with the companion.

import { $, Refused, complain, element, get, icon, pause, post, toast } from "./shared.js";
import { prepareStep } from "./teach-steps.js";

const SCREENS = ["lessons", "lesson", "wizard"];
const WAITING = { rolling: 250, watching: 1000, offline: 1000 }; // in milliseconds
const REMEMBERED = "teaching"; // the lesson that is open on this phone, for after a reload
let shown = null; // the view in the wizard
let redraw = null;
let busy = false;
let acts = 0;

const subject = () => sessionStorage.getItem(REMEMBERED);
const isOffline = (error) => error instanceof Refused && error.message === $("oops").dataset.offline;

function showScreen(name) {
  if (name !== "wizard") {
    sessionStorage.removeItem(REMEMBERED);
    shown = $("wizard").dataset.at = null;
    for (const dialog of $("teach").querySelectorAll("dialog")) dialog.close();
    scrollTo(0, 0);
  }
  for (const screen of SCREENS) $(screen).hidden = screen !== name;
}

// Every request is safe to send twice. So a photo or a tap waits for a lost connection, and is not lost with it.
async function patiently(words, job) {
  busy = true;
  acts += 1;
  $("oops").hidden = true;
  $("teach-busy").hidden = false;
  try {
    for (;;) {
      $("teach-busy").lastChild.textContent = words;
      try {
        return await job();
      } catch (error) {
        if (!isOffline(error)) return complain(error);
        $("teach-busy").lastChild.textContent = $("teach").dataset.offline;
        await pause(WAITING.offline);
      }
    }
  } finally {
    busy = false;
    $("teach-busy").hidden = true;
  }
}

async function show(view, insist) {
  if (!view.draft) {
    if (view.problem && !view.learnt) complain(new Refused({ error: view.problem.words }));
    return showLessons(view);
  }
  const started = acts;
  const draw = await prepareStep(view, act, insist);
  if (started !== acts) return; // a tap came first, and brings a newer view
  sessionStorage.setItem(REMEMBERED, view.name);
  showScreen("wizard");
  [shown, redraw] = [view, draw];
  draw();
}

// Resolves with the new view. `accepted` is called before that is drawn, unless there is a problem.
async function act(what, body, accepted) {
  if (busy) return null;
  const [name, at] = [subject(), shown?.draft.step?.name];
  const { looking, learning } = $("teach").dataset;
  let view;
  await patiently(what === "finish" ? learning : looking, async () => {
    // Only the pictures are fetched again if they are what failed.
    view = view ? await get(`/api/teach/${name}`) : await post(`/api/teach/${name}/${what}`, body);
    if (!view.problem) accepted?.();
    await show(view, () => act(what, { ...body, insist: true }, accepted));
  });
  const ended = view?.draft && !view.draft.step && !view.problem && at === view.draft.steps.at(-1).name;
  return ended && what !== "visit" ? act("finish") : view;
}

function begin(name, adding) {
  $("taught").hidden = true;
  return patiently($("teach").dataset.looking, async () => show(await post(`/api/teach/${name}/begin`, { adding })));
}

function showLesson({ name, title, lesson, earlier, examples }) {
  const change = (what, body, words) =>
    patiently(words, async () => {
      const view = await post(`/api/teach/${name}/${what}`, body);
      showLesson(view);
      if (view.problem) complain(new Refused({ error: view.problem.words }));
      return !view.problem;
    });
  const { looking, learning } = $("teach").dataset;
  showScreen("lesson");
  $("lesson-title").textContent = title;
  $("bring-back").hidden = !earlier;
  $("examples").hidden = !examples;
  $("examples-count").textContent = examples;
  $("add-to").onclick = () => begin(name, true);
  $("anew").onclick = () => begin(name, false);
  $("bring-back").onclick = async () => (await change("bring-back", { lesson }, learning)) && toast($("lesson").dataset.broughtBack);
  $("forget").onclick = () => change("forget", {}, looking);
}

async function showLessons(ended) {
  const words = $("teach").dataset;
  const buttons = (await get("/api/teach")).map((about) => {
    const button = element("button", { class: "picture", "data-subject": about.name }, icon(about.icon), about.title);
    if (about.lesson) button.append(element("small", {}, `✓ ${words.learnt}`));
    if (about.begun) button.append(element("small", { class: "begun" }, `… ${words.begun}`));
    button.onclick = () => (about.lesson && !about.begun ? showLesson(about) : begin(about.name, false));
    return button;
  });
  $("subjects").replaceChildren(...buttons);
  $("taught").hidden = !ended?.learnt;
  $("taught-title").textContent = ended?.title ?? "";
  $("warnings").replaceChildren(...(ended?.learnt ?? []).map((warning) => element("li", {}, warning)));
  showScreen("lessons");
}

// For rolls of the die, and for what another phone does.
async function watch() {
  for (;;) {
    await pause(shown?.draft.step?.hands_free ? WAITING.rolling : WAITING.watching);
    if (!shown || busy || document.hidden || $("teach").hidden) continue;
    const [{ name }, started] = [shown, acts];
    const isCurrent = () => started === acts && shown?.name === name;
    try {
      const { revision, note } = await post(`/api/teach/${name}/watch`);
      if (isCurrent() && revision !== undefined && revision !== shown.draft.revision) {
        const view = await get(`/api/teach/${name}`);
        if (isCurrent()) await show(view);
      }
      if (note !== null) Object.assign($("roll-note"), { textContent: note, hidden: !note });
    } catch (error) {
      if (!(error instanceof Refused)) throw error; // the page says when the companion is away
    }
  }
}

export async function enterTeach() {
  if (busy) return;
  if (subject()) await patiently($("teach").dataset.looking, async () => show(await get(`/api/teach/${subject()}`)));
  else await showLessons();
}

$("cancel").onclick = () => $("cancelling").showModal();
$("throw-away").onclick = () => act("cancel");
$("later").onclick = $("to-lessons").onclick = () => patiently($("teach").dataset.looking, () => showLessons());
let width = document.body.clientWidth; // a phone's height changes as it scrolls
addEventListener("resize", () => {
  if (shown && !$("teach").hidden && width !== document.body.clientWidth) redraw();
  width = document.body.clientWidth;
});
watch();
