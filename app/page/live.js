// Asks the server for one picture after another, and keeps the page in step with them.

import { act, layersOn, page } from "./desk.js";
import { tell } from "./dialog.js";
import { listPeople } from "./people.js";
import { drawRoom } from "./room.js";
import { byId, follow, make, put, status } from "./shell.js";
import { clock, drawTimeline, movePlayhead } from "./timeline.js";
import { showWall } from "./wall.js";

const WORDS_MS = 200, SHORTEST_SPAN = 15, LONGEST_SPAN = 60;
let state, leave, news = "", worded = 0;

export function startLive() {
  const tabs = [...byId("sources").children], all = make("button", { textContent: "All" });
  function turnTo(tab) {
    leave?.();
    for (const other of [all, ...tabs]) other.ariaPressed = String(other === tab);
    document.body.classList.toggle("walled", tab === all);
    leave = tab === all ? showWall(tabs) : connect(tabs.indexOf(tab) + 1);
  }
  for (const tab of [all, ...tabs]) tab.onclick = () => turnTo(tab);
  byId("record").onclick = () => act("record", { on: !state?.recording });
  page.time = () => state?.trouble ? null : state?.scene?.time ?? null;
  addEventListener("resize", () => state?.scene && plot());
  if (tabs.length > 1) byId("sources").prepend(all);
  turnTo(byId("sources").firstChild);
}

function connect(source) {
  return follow(page.source = source, {
    words: () => [...layersOn].join(" "),
    shown: (newest) => show(state = newest),
    lost(last) {
      if (!last?.ended) status("trouble", "Not connected", "Eyeline has stopped, or cannot be reached");
      byId("recording").hidden = true;
    },
  });
}

function show() {
  const { scene, trouble, ended, recording } = state;
  if (state.fault) status("trouble", "Failed", state.fault);
  else if (ended) status("ended", "Ended");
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
