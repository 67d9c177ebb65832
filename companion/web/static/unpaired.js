// Knocks until somebody at the panel lets this phone in.

async function knock() {
  const answer = await fetch("/pair", { method: "POST" }).then((response) => response.json(), () => ({}));
  if (answer.paired) location.replace("/");
  else setTimeout(knock, 1000);
}

knock();
