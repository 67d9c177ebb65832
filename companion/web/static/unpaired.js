// Knocks until somebody at the panel lets this phone in, or the code is entered.

// The way in is another one while a game is on.
async function followTheTable() {
  const page = await fetch("/").then((response) => response.text(), () => "");
  const [shown, newest] = [document, new DOMParser().parseFromString(page, "text/html")].map((one) => one.getElementById("way-in"));
  if (newest && newest.textContent !== shown.textContent) shown.textContent = newest.textContent;
}

async function knock() {
  const answer = await fetch("/pair", { method: "POST" }).then((response) => response.json(), () => ({}));
  if (answer.paired) return location.replace("/");
  await followTheTable();
  setTimeout(knock, 1000);
}

async function tryBy(way, body) {
  const told = document.getElementById("code-answer");
  const sent = fetch(`/pair?by=${way}`, { method: "POST", body: JSON.stringify(body) });
  const answer = await sent.then((response) => response.json(), () => ({ error: told.dataset.offline }));
  told.textContent = answer.error ?? "";
  if (answer.paired) location.replace("/");
}

document.getElementById("say-code").onclick = () => tryBy("voice");
document.getElementById("by-code").onsubmit = (event) => {
  event.preventDefault();
  tryBy("code", { code: event.target.code.value });
};
knock();
