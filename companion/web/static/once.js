// One tap is one action. The second of a double tap would land on whatever the first one brought up.

const DOUBLE_TAP_MILLISECONDS = 600; // a small child's is slower than a mouse's
// A busy companion answers late, and people then tap again. Some orders change nothing that the page shows.
const PATIENCE_MILLISECONDS = 2500;
const CONTROLS = "button, [role=button]";
let tappedAt = -Infinity;
let awaited = false;

export const expectNews = () => (awaited = true);
export const gotNews = () => (awaited = false);

function guard(event) {
  if (!event.target.closest(CONTROLS)?.closest("[data-once]")) return;
  const since = performance.now() - tappedAt;
  if (since < (awaited ? PATIENCE_MILLISECONDS : DOUBLE_TAP_MILLISECONDS)) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    tappedAt = performance.now();
    awaited = false;
  }
}

addEventListener("click", guard, { capture: true });
