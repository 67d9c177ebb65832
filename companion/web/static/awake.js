// Keeps the phone's screen on. Wake Lock needs HTTPS; without it, a playing video does the same.

const REWIND_SECONDS = 10; // half of the video
const reasons = new Set();
let lock;
let video;

// WebKit stays awake only for a file that has a sound track, is not muted and does not loop. This one's is silence.
function silentVideo() {
  const made = Object.assign(document.createElement("video"), { id: "awake", src: "/static/awake.mp4", playsInline: true, ariaHidden: "true" });
  made.ontimeupdate = () => made.currentTime > REWIND_SECONDS && (made.currentTime = 0);
  document.body.append(made);
  return made;
}

async function follow() {
  if (!reasons.size || document.hidden) {
    lock?.then((held) => held?.release());
    lock = undefined;
    video?.pause();
    return;
  }
  lock ??= navigator.wakeLock?.request("screen").catch(() => null);
  const held = await lock;
  if (held) held.onrelease = () => (lock = undefined);
  // Phones play no sound before the first tap.
  else if (reasons.size) (video ??= silentVideo()).play().catch(() => {});
}

export function stayAwake(reason, holds) {
  if (holds === reasons.has(reason)) return;
  reasons[holds ? "add" : "delete"](reason);
  follow();
}

document.addEventListener("visibilitychange", follow);
addEventListener("click", follow);
