// In Set up: the speaker, backups, the doctor, the paired phones and restarting.

import { $, attempt, complain, element, get, icon, pause, post, saved } from "./shared.js";

const NEWS = "after-restart";
const SIGNS = { ok: "✅", failed: "❌", skipped: "➖" };

async function refresh() {
  const { speakers, speaker, phones } = await get("/api/maintenance");
  const [automatic] = $("speaker-card").options;
  $("speaker-card").replaceChildren(automatic, ...speakers.map(({ id, name }) => element("option", { value: id }, name)));
  $("speaker-card").value = speakers.some(({ id }) => id === speaker) ? speaker : "";
  $("no-speakers").hidden = speakers.length > 0;
  $("phone-count").textContent = phones;
  $("unpair").disabled = phones < 2;
}

function agreed(control) {
  const dialog = $("care-asks");
  $("care-question").textContent = control.dataset.asks;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

// Each start of the companion has a name of its own, so a new one tells that it is back.
async function startAgain(ask, news = "") {
  const { start } = await get("/api/maintenance");
  await ask();
  $("restarting").showModal();
  const now = () => get("/api/maintenance").then((answer) => answer.start, () => start);
  while ((await now()) === start) await pause(1000);
  sessionStorage.setItem(NEWS, news);
  location.hash = "#play";
  location.reload();
}

function finding({ status, title, found, mend }) {
  return element("li", {}, icon(SIGNS[status]), element("span", {}, element("b", {}, title), `${found} ${mend}`));
}

$("speaker-test").onclick = $("speaker-card").onchange = () =>
  post("/api/speaker", { speaker: $("speaker-card").value }).catch(complain);

$("examine").onclick = () =>
  attempt(async () => {
    const { checks } = await post("/api/doctor");
    const failedFirst = checks.sort((one, other) => (other.status === "failed") - (one.status === "failed"));
    $("findings").replaceChildren(...failedFirst.map(finding));
  });

$("restore").onchange = async ({ target }) => {
  const [file] = target.files;
  if (file && (await agreed(target))) await attempt(() => startAgain(() => post("/api/restore", file), target.dataset.done));
  target.value = "";
};

$("restart").onclick = async () => {
  if (await agreed($("restart"))) await attempt(() => startAgain(() => post("/api/restart")));
};

$("unpair").onclick = async () => {
  if (await agreed($("unpair"))) await attempt(() => post("/api/unpair").then(refresh));
};

document.addEventListener("state", ({ detail: { troubles } }) => {
  if (sessionStorage.getItem(NEWS) && !troubles.restore) saved(sessionStorage.getItem(NEWS));
  sessionStorage.removeItem(NEWS);
}, { once: true });
for (const card of ["speakers", "phones"].map($)) card.ontoggle = () => card.open && refresh().catch(complain);
addEventListener("hashchange", () => refresh().catch(() => {}));
refresh().catch(() => {});
