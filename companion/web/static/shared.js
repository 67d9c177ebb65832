// What every screen needs. Text only ever goes in through textContent, so a name can never be markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const icon = (emoji) => element("span", { "aria-hidden": "true" }, emoji);

export class Refused extends Error {
  constructor({ error }) {
    super(error);
  }
}

async function request(path, options) {
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Refused({ error: $("oops").dataset.offline });
  }
  if (response.status === 401) location.reload();
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Refused(answer);
  return answer;
}

export const get = (path) => request(path);

// A file always has a type, so that an empty one is not taken for no file at all.
export const post = (path, body) =>
  body instanceof Blob
    ? request(path, { method: "POST", body, headers: { "Content-Type": "application/octet-stream" } })
    : request(path, { method: "POST", body: body === undefined ? body : JSON.stringify(body) });

export function complain(error) {
  if (!(error instanceof Refused)) throw error;
  $("oops-text").textContent = error.message;
  $("oops").hidden = false;
}

// Tells whether the companion got it.
export function order(name, more = {}) {
  $("oops").hidden = true;
  return post("/api/order", { order: name, ...more }).then(() => true, complain);
}

const TOAST_MILLISECONDS = { least: 2000, letter: 70 };
let toastTimer;

// A notice that goes away by itself, once there was time to read it.
export function toast(words, milliseconds = TOAST_MILLISECONDS.least + TOAST_MILLISECONDS.letter * words.length) {
  $("toast").textContent = words;
  $("toast").hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("toast").hidden = true), milliseconds);
}

export const saved = (words = $("toast").dataset.saved) => toast(`✓ ${words}`);

// Covers the page while the companion works, so that nothing is asked twice.
export async function working(job) {
  $("oops").hidden = true;
  $("working").hidden = false;
  try {
    return await job();
  } finally {
    $("working").hidden = true;
  }
}

export const attempt = (job) => working(job).catch(complain);

export async function loaded(source) {
  const image = new Image();
  image.src = source;
  await image.decode().catch(() => {
    throw new Refused({ error: $("oops").dataset.offline });
  });
  return image;
}

export function onPhoto(input, use) {
  input.onchange = () => {
    const [file] = input.files;
    if (file) use(file).finally(() => (input.value = ""));
  };
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const OUT_OF_VIEW = "[hidden], details:not([open]), .without-camera .needs-camera";
export const inView = (part) => !document.hidden && !part.parentElement.closest(OUT_OF_VIEW);
