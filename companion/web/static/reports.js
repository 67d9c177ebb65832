// Reports and recorded games: their pictures are shown first, and then they can be downloaded.

import { $, complain, element, get, icon, post, saved } from "./shared.js";

let shown;

function open(report) {
  shown = report;
  const pictures = Array.from({ length: report.pictures }, (_, number) =>
    element("img", { loading: "lazy", alt: "", src: `${report.address}/${number}.jpg` }),
  );
  $("report-title").textContent = `${report.icon} ${report.title}`;
  $("report-pictures").replaceChildren(...pictures);
  $("report-noting").hidden = report.whole_game;
  $("report-note").value = report.note;
  $("report-download").href = `${report.address}.zip`;
  $("report-view").showModal();
}

export async function openReport(address) {
  const report = (await get("/api/reports")).find((one) => one.address === address);
  if (report) open(report);
}

async function keepNote() {
  const note = $("report-note").value;
  if (shown.whole_game || note === shown.note) return;
  await post(`${shown.address}/note`, { note });
  shown.note = note;
}

async function refresh() {
  const { report: reportWord, game: gameWord } = $("report-list").dataset;
  const buttons = (await get("/api/reports")).map((report) => {
    const words = `${report.whole_game ? gameWord : reportWord} ${report.number}`;
    return Object.assign(element("button", { class: "small" }, icon(report.icon), words), { onclick: () => open(report) });
  });
  $("report-list").replaceChildren(...buttons);
}

$("report-note").onchange = () => keepNote().catch(complain);
// The note has to be in the report before that is packed.
$("report-download").onclick = (event) => {
  if (shown.whole_game || $("report-note").value === shown.note) return;
  event.preventDefault();
  keepNote().then(() => $("report-download").click(), complain);
};
$("reports").ontoggle = () => $("reports").open && refresh().catch(complain);
$("record").onchange = () => post("/api/settings", { record: $("record").checked }).then(() => saved($("settings").dataset.nextGame), complain);
