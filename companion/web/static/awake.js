// Keeps the phone's screen on. Wake Lock needs HTTPS; without it, a playing video does the same.

const FRAME_MILLISECONDS = 1000;
let wanted = false;
let lock;
let video;

// A live stream, since browsers let the screen sleep over a small silent file, or one that loops.
function liveVideo() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 2, height: 2 });
  const paint = () => {
    const pen = canvas.getContext("2d");
    pen.fillStyle = "#fff";
    pen.fillRect(0, 0, 2, 2);
  };
  paint();
  const made = Object.assign(document.createElement("video"), { id: "awake", muted: true, playsInline: true, ariaHidden: "true" });
  made.srcObject = canvas.captureStream();
  setInterval(() => made.paused || paint(), FRAME_MILLISECONDS);
  made.onplay = paint;
  document.body.append(made);
  return made;
}

async function follow() {
  if (!wanted || document.hidden) {
    lock?.then((held) => held?.release());
    lock = undefined;
    video?.pause();
    return;
  }
  lock ??= navigator.wakeLock?.request("screen").catch(() => null);
  const held = await lock;
  if (held) held.onrelease = () => (lock = undefined);
  // Some phones play nothing before the first tap.
  else if (wanted) (video ??= liveVideo()).play().catch(() => {});
}

export function stayAwake(now) {
  if (now === wanted) return;
  wanted = now;
  follow();
}

document.addEventListener("visibilitychange", follow);
addEventListener("click", follow);
