// The wizard: it draws the draft that the box holds, and keeps nothing of its own.

import { $, element, icon } from "./shared.js";
import { forgetTapping, showTaps } from "./tapping.js";
import { showPhotos, showSource } from "./teach-photos.js";
import { showPicks } from "./teach-picks.js";

const KINDS = { photo: showPhotos, taps: showTaps, picks: showPicks };
const PARTS = ["tapping", "tap-example", "shooting", "picking", "overview"];

function stepButton({ name }, act, attributes, ...children) {
  const button = element("button", { "data-step": name ?? "", ...attributes }, ...children);
  button.onclick = () => act("visit", { step: name });
  return button;
}

function showBar({ steps, step: current, ready }, act) {
  const all = [...steps, ...(ready ? [{ name: null, title: $("learn").lastChild.textContent, open: true }] : [])];
  const items = all.map((step, number) => {
    const attributes = { class: step.done ? "done" : "", "aria-label": step.title, title: step.title };
    const button = stepButton(step, act, attributes, step.name ? `${number + 1}` : "🎓");
    button.disabled = !step.open;
    button.ariaCurrent = step.name === (current?.name ?? null) ? "step" : null;
    return element("li", {}, button);
  });
  $("steps").replaceChildren(...items);
}

function showBefore(before, act) {
  $("before").hidden = !before?.words;
  if (!before) return;
  showSource($("before").firstChild, before.marked);
  $("before").lastChild.textContent = `✓ ${before.words}`;
  $("before").onclick = () => act("visit", { step: before.step });
}

// `insist` sends the refused answer again.
function showProblem(problem, step, act, insist) {
  const trial = problem ? null : step?.trial;
  const { words, steps } = problem ?? trial ?? {};
  $("problem").hidden = !words;
  if (!words) return;
  $("problem-words").textContent = words;
  $("problem-photo").hidden = !trial || trial.verdict === "needs_tap";
  if (trial) showSource($("problem-photo"), trial.marked);
  $("insist").hidden = !(problem?.odd && insist) && trial?.verdict !== "odd";
  $("insist").onclick = trial ? () => act("insist", { step: step.name }) : insist;
  const { yes, no, ...usual } = $("problem-ways").dataset;
  const keptBy = trial?.verdict === "odd" && trial.kept_by;
  [$("insist").textContent, $("dismiss").textContent] = { yes: [yes, no], no: [no, yes] }[keptBy] ?? [usual.insist, usual.dismiss];
  $("dismiss").hidden = !trial || trial.in_lesson || !(keptBy || step.photos.length);
  $("dismiss").onclick = () => act("dismiss", {});
  $("leave-out").hidden = !trial?.in_lesson || !(step.tally || step.optional);
  $("leave-out").onclick = () => act("remove", { photo: trial.name });
  const links = steps.map((other) => stepButton(other, act, { class: "small" }, other.title));
  const offer = [element("p", {}, $("teach").dataset.check), element("div", { class: "choices" }, ...links)];
  $("problem-steps").replaceChildren(...(links.length ? offer : []));
}

function showOverview({ steps }, act) {
  $("overview").hidden = $("learn").hidden = false;
  $("overview").replaceChildren(...steps.map((step) => stepButton(step, act, {}, icon("✅"), step.title)));
}

// Loads its pictures, and gives the function that then shows it all at once.
export async function prepareStep({ name, draft, problem }, act, insist) {
  const { step } = draft;
  const showKind = step?.kind && (await KINDS[step.kind](step, act));
  return () => {
    const at = `${name}/${step?.name ?? ""}`;
    const arrived = $("wizard").dataset.at !== at;
    Object.assign($("wizard").dataset, { at, revision: draft.revision });
    if (arrived) forgetTapping();
    for (const part of [...PARTS.map($), ...$("ways-on").children]) part.hidden = true;
    $("instruction").textContent = step?.instruction ?? $("overview").dataset.words;
    $("confirm").onclick = $("go-on").onclick = $("skip").onclick = () => act("confirm", { step: step.name });
    $("learn").onclick = () => act("finish");
    showBar(draft, act);
    showBefore(step?.trial ? null : step?.before, act);
    showProblem(problem ?? step?.problem, step, act, insist);
    if (arrived) {
      $("roll-note").hidden = true;
      scrollTo(0, 0);
      $("instruction").focus({ preventScroll: true });
    }
    if (showKind) showKind();
    else if (!step) showOverview(draft, act);
    if (!$("problem").hidden && step?.kind !== "taps") $("problem").scrollIntoView();
  };
}
