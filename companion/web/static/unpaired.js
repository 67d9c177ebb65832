// Knocks until somebody at the panel lets this phone in.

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

knock();
