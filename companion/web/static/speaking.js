// This phone as the companion's speaker. Browsers keep silent until the first tap, so a reloaded page asks for one.

import { $, post } from "./shared.js";

const WISH = "phone-speaks";
const RATE = 0.9; // a little slower, for small children
// Apple lists bells, whispers and robots first: its old synthesiser's voices, and Eloquence.
const NOVELTY = /com\.apple\.(speech\.synthesis\.voice|eloquence)|^(Albert|Bad News|Bahh|Bells|Boing|Bubbles|Cellos|Good News|Jester|Organ|Superstar|Trinoids|Whisper|Wobble|Zarvox)$/;
const effects = new Map();
let lines, audio, current, playing;

const inLanguage = (language) => speechSynthesis.getVoices().filter(({ lang }) => lang.toLowerCase().startsWith(language));

// Some browsers list their voices only later, and then they get the benefit of the doubt.
export const canSpeak = (language) =>
  "speechSynthesis" in window && (!speechSynthesis.getVoices().length || inLanguage(language).length > 0);

async function playEffect(line) {
  if (!effects.has(line.effect)) {
    const got = await fetch(`/api/voice/${line.effect}.wav`);
    effects.set(line.effect, await audio.decodeAudioData(await got.arrayBuffer()));
  }
  if (line !== current || audio.state !== "running") return;
  playing = new AudioBufferSourceNode(audio, { buffer: effects.get(line.effect) });
  playing.connect(new GainNode(audio, { gain: line.volume / 100 })).connect(audio.destination);
  playing.start();
  await new Promise((resolve) => (playing.onended = resolve));
}

// Tells whether it was spoken.
function utter(text, language, volume = 100) {
  const words = Object.assign(new SpeechSynthesisUtterance(text), { lang: language, rate: RATE, volume: volume / 100 });
  // A voice that is not on the phone would send the children's names to a server.
  const plain = inLanguage(language).filter(({ localService, voiceURI }) => localService && !NOVELTY.test(voiceURI));
  const voice = plain.find((one) => one.default) ?? plain.find(({ lang }) => lang === navigator.language) ?? plain[0];
  if (voice) words.voice = voice;
  playing = words; // Chrome drops the events of an utterance that nothing holds
  return new Promise((resolve) => {
    words.onend = () => resolve(true);
    words.onerror = ({ error }) => resolve(["canceled", "interrupted"].includes(error));
    speechSynthesis.speak(words);
  });
}

async function speak(line) {
  if (current) silence();
  current = line;
  if (line) post("/api/voice/heard", { number: line.number }).catch(() => {});
  if (line?.effect) await playEffect(line).catch(() => {});
  if (!line || line !== current) return;
  if (line.text && !(await utter(line.text, line.language, line.volume))) return stopSpeaking(); // the Pi takes over
  if (line !== current) return;
  current = null;
  post("/api/voice/said", { number: line.number }).catch(() => {});
}

function silence() {
  current = null;
  playing?.stop?.();
  speechSynthesis.cancel();
}

export function stopSpeaking() {
  lines?.close();
  lines = null;
  silence();
  localStorage.removeItem(WISH);
  $("phone-speaks").checked = false;
}

// It has to be called from a tap.
export function startSpeaking() {
  if (navigator.audioSession) navigator.audioSession.type = "playback"; // or an iPhone's mute switch silences the effects
  audio ??= new AudioContext();
  audio.resume();
  utter($("phone-speaks").dataset.hello, document.documentElement.lang);
  localStorage.setItem(WISH, "yes");
  $("phone-speaks").checked = true;
  $("unmute").hidden = true;
  lines?.close();
  lines = new EventSource("/api/voice/lines");
  lines.onmessage = ({ data }) => {
    const line = JSON.parse(data);
    if (line === "replaced") stopSpeaking();
    else speak(line);
  };
}

$("unmute").hidden = !localStorage.getItem(WISH);
$("unmute").onclick = startSpeaking;
