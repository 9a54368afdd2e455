// Asks the server for one picture after another, and keeps the page in step with them.

import { act, layersOn, page } from "./desk.js";
import { tell } from "./dialog.js";
import { listPeople } from "./people.js";
import { drawRoom } from "./room.js";
import { byId, openFeed, put, showPicture, status } from "./shell.js";
import { clock, drawTimeline, movePlayhead } from "./timeline.js";

const RETRY_MS = 1500, WORDS_MS = 200, SHORTEST_SPAN = 15, LONGEST_SPAN = 60;
let socket, state, news = "", worded = 0;

export function startLive() {
  [...byId("sources").children].forEach((tab, index) => tab.onclick = () => connect(index + 1));
  byId("record").onclick = () => act("record", { on: !state?.recording });
  page.time = () => state?.trouble ? null : state?.scene?.time ?? null;
  addEventListener("resize", () => state?.scene && plot());
  connect(1);
}

function connect(source) {
  socket?.close();
  const own = socket = openFeed(page.source = source);
  const ask = () => own.readyState === WebSocket.OPEN && own.send([...layersOn].join(" "));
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
  const { scene, trouble, ended, recording } = state;
  if (ended) status("ended", "Ended");
  else if (trouble) status("trouble", "Reconnecting", trouble);
  else if (!scene) status("waiting", "Starting", "Waiting for the first frame");
  else status("running", state.live ? "Live" : "Playing");
  byId("recording").hidden = byId("marker").disabled = byId("note").disabled = !recording;
  byId("record").disabled = ended;
  put("record", recording ? "Stop" : "Record");
  if (recording) put("recording", `Recording ${clock(recording.seconds)}`);
  if ((state.news ?? "") !== news) tell(news = state.news, "lasting");
  if (!scene) return;
  plot();
  if (!ended && performance.now() - worded < WORDS_MS) return;  // Numbers that change faster cannot be read.
  worded = performance.now();
  byId("fps").textContent = state.fps?.toFixed(0) ?? "–";
  byId("delay").textContent = state.delay === null ? "–" : (1000 * state.delay).toFixed(0);
  byId("dropped").textContent = state.dropped.toLocaleString();
  listPeople(scene);
}

function plot() {
  const { scene, history: episodes, gaps, notes } = state, end = Math.max(scene.time, SHORTEST_SPAN);
  const ids = [...new Set([...scene.people.map((p) => p.id), ...episodes.map((e) => e.person)])].sort((a, b) => a - b);
  drawRoom(byId("top"), scene);
  movePlayhead(drawTimeline({ ids, episodes, gaps, notes, start: Math.max(end - LONGEST_SPAN, 0), end, until: scene.time }), scene.time);
}
