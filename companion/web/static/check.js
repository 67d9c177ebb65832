// The Check screen: one photo from the phone, and its ruling.

import { $, attempt, element, get, icon, onPhoto, post } from "./shared.js";

async function check(subject, file) {
  const { words, picture } = await post(`/api/check/${subject}`, file);
  $("checked-words").textContent = words;
  $("checked").src = picture;
  $("checked-words").hidden = $("checked").hidden = false;
  $("checked-words").scrollIntoView({ block: "center" });
}

export async function enterCheck() {
  const taught = (await get("/api/teach")).filter((subject) => subject.taught);
  $("teach-first").hidden = taught.length > 0;
  $("checks").replaceChildren(
    ...taught.map((subject) => {
      const input = element("input", { type: "file", accept: "image/*", capture: "environment" });
      onPhoto(input, (file) => attempt(() => check(subject.name, file)));
      return element("label", { class: "button picture" }, icon(subject.icon), subject.title, input);
    }),
  );
}
