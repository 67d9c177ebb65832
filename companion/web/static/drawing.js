// Turns the companion's shapes into SVG: the game's drawing, and the pictures of choices.

const LOADING_MILLISECONDS = 30_000; // a picture that is still being shown must not lose its source
const cuttings = new Map();
let lessons;

function node(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Nothing that the companion serves may be cached, so each cutting is kept here. Otherwise every redrawing would blink.
function cutting(name) {
  if (!cuttings.has(name)) {
    const fetching = fetch(`/api/cuttings/${name}.jpg`)
      .then((got) => (got.status === 200 ? got.blob() : Promise.reject()))
      .then(URL.createObjectURL, () => void cuttings.delete(name));
    cuttings.set(name, fetching);
  }
  return cuttings.get(name);
}

export function useLessons(newest) {
  if (newest === lessons) return;
  const release = (url) => url && setTimeout(() => URL.revokeObjectURL(url), LOADING_MILLISECONDS);
  for (const fetching of cuttings.values()) fetching.then(release);
  cuttings.clear();
  lessons = newest;
}

function shape({ tag, attributes: { href, ...attributes }, text }) {
  const made = node(tag, attributes, text);
  if (href) cutting(href).then((url) => url && made.setAttribute("href", url));
  return made;
}

export const picture = (shapes) => node("svg", { viewBox: "0 0 100 100", "aria-hidden": "true" }, ...shapes.map(shape));

export function drawing({ size, shapes, places }, onTap) {
  const targets = places.map(({ name, words, middle: [x, y], size: [width, height], tap, asked }) => {
    const target = node("rect", {
      x: x - width / 2, y: y - height / 2, width, height, rx: Math.min(width, height) / 4,
      class: "choice" in tap ? "place answers" : "place", role: "button", tabindex: 0, "aria-label": words, "data-place": name,
    });
    target.classList.toggle("asked", asked);
    if ("choice" in tap) target.dataset.answer = tap.choice;
    target.onclick = () => onTap(tap);
    target.onkeydown = (event) => {
      if (![" ", "Enter"].includes(event.key)) return;
      event.preventDefault();
      target.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
    };
    return target;
  });
  const drawn = node("g", { "aria-hidden": "true" }, ...shapes.map(shape));
  return node("svg", { viewBox: `0 0 ${size.join(" ")}` }, drawn, ...targets);
}
