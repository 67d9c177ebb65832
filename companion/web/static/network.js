// In Set up: the home network and its country.

import { $, attempt, element, get, post } from "./shared.js";

const form = $("wifi-form");

async function refresh() {
  const { has_radio: hasRadio, hotspot, networks, countries } = await get("/api/network");
  $("wifi").hidden = !hasRadio;
  if (!hasRadio) return;
  $("wifi-own").hidden = !hotspot;
  $("wifi-names").replaceChildren(...networks.map((name) => element("option", { value: name })));
  if (form.country.options.length > 1) return;
  const sorted = Object.entries(countries).sort(([, one], [, other]) => one.localeCompare(other));
  form.country.append(...sorted.map(([code, name]) => element("option", { value: code }, name)));
  form.country.value = navigator.language.split("-")[1] in countries ? navigator.language.split("-")[1] : "";
}

form.onsubmit = (event) => {
  event.preventDefault();
  attempt(async () => {
    await post("/api/network", { name: form.network.value, password: form.password.value, country: form.country.value });
    $("wifi-moving").showModal();
  });
};
const enter = () => location.hash === "#set-up" && refresh().catch(() => {});
addEventListener("hashchange", enter);
enter();
