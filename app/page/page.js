// Asks the server for one picture after another, and keeps the page in step with them.

import { colourOf, palette } from "./paint.js";
import { drawRoom } from "./room.js";
import { byId, make, openFeed, showPicture, status } from "./shell.js";
import { clock, drawTimeline } from "./timeline.js";

const RETRY_MS = 1500, WORDS_MS = 200;
const KINDS = { measured: "measured", estimated: "≈ estimated from head size" };
const setup = await (await fetch("setup.json")).json();
let socket, state, worded = 0;

function connect(source) {
  socket?.close();
  const own = socket = openFeed(source);
  const ask = () => {
    const layers = Object.keys(setup.layers).filter((layer) => setup.layers[layer]);
    if (own.readyState === WebSocket.OPEN) own.send(layers.join(" "));
  };
  own.onopen = ask;
  own.onmessage = async ({ data }) => {
    if (own !== socket) return;
    if (typeof data === "string") {
      state = JSON.parse(data);
      if (state.picture) return;
    } else {
      await showPicture(data);
    }
    show();
    if (state.ended) setTimeout(ask, 500);
    else requestAnimationFrame(ask);  // A hidden tab asks for nothing.
  };
  own.onclose = () => {
    if (own !== socket) return;
    if (!state?.ended) status("trouble", "Not connected", "Eyeline has stopped, or cannot be reached");
    byId("recording").hidden = true;
    setTimeout(() => own === socket && connect(source), RETRY_MS);
  };
  [...byId("sources").children].forEach((tab, index) => tab.ariaPressed = String(index + 1 === source));
}

function show() {
  const { scene, trouble, ended } = state;
  if (ended) status("ended", "Ended");
  else if (trouble) status("trouble", "Reconnecting", trouble);
  else if (!scene) status("waiting", "Starting", "Waiting for the first frame");
  else status("running", state.live ? "Live" : "Playing");
  byId("recording").hidden = ended || !state.recording;
  if (!scene) return;
  drawRoom(byId("top"), scene);
  drawTimeline(byId("timeline"), state);
  if (!ended && performance.now() - worded < WORDS_MS) return;  // Numbers that change faster cannot be read.
  worded = performance.now();
  byId("fps").textContent = state.fps?.toFixed(0) ?? "–";
  byId("delay").textContent = state.delay === null ? "–" : (1000 * state.delay).toFixed(0);
  byId("dropped").textContent = state.dropped.toLocaleString();
  byId("count").textContent = `${scene.people.length} in view at ${clock(scene.time)}`;
  byId("kind").textContent = [...new Set(scene.people.map((p) => KINDS[p.position_kind]))].filter(Boolean).sort().join(" · ");
  byId("people").replaceChildren(...scene.people.map((person) => personRow(person, scene.episodes)));
}

function personRow({ id, target, position, position_kind: kind, facing }, episodes) {
  const mutual = episodes.find((e) => e.kind === "mutual" && [e.person, e.target].includes(id));
  const look = episodes.find((e) => e.kind === "look" && e.person === id);
  let doing = target === "unknown" ? "direction unsure" : "looks elsewhere";
  if (mutual) doing = `mutual look with ${mutual.person === id ? mutual.target : mutual.person}`;
  else if (look) doing = `looks at ${look.target === "camera" ? "the camera" : look.target}`;
  else if (!position) doing = "head not in view";
  const row = make("li", { className: mutual ? "mutual" : "" }), mark = make("b", { textContent: id });
  mark.style.background = colourOf(id);
  const where = position ? `${facing} · ${kind === "estimated" ? "≈ " : ""}${Math.hypot(...position).toFixed(1)} m` : "";
  row.append(mark, make("span", { textContent: doing }), make("small", { textContent: where }));
  return row;
}

function fullscreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else byId("stage").requestFullscreen();
}

palette.push(...setup.palette);
setup.sources.forEach((name, index) => {
  const textContent = name.includes("://") ? name : name.split(/[\\/]/).filter(Boolean).at(-1);
  byId("sources").append(make("button", { textContent, title: name, onclick: () => connect(index + 1) }));
});
Object.keys(setup.layers).forEach((layer, index) => {
  const button = make("button", { textContent: layer, title: `Key ${index + 1}`, ariaPressed: String(setup.layers[layer]) });
  button.onclick = () => button.ariaPressed = String(setup.layers[layer] = !setup.layers[layer]);
  byId("layers").append(button);
});
byId("fullscreen").onclick = fullscreen;
addEventListener("resize", () => state?.scene && (drawRoom(byId("top"), state.scene), drawTimeline(byId("timeline"), state)));
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (ctrlKey || metaKey || altKey) return;
  if (key.toLowerCase() === "f") fullscreen();
  else byId("layers").children[key - 1]?.click();
});
connect(1);
