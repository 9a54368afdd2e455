// Plays a stored session: the picture at any time, and the timeline of all of it.

import { act, layersOn, page, titleOf } from "./desk.js";
import { startExports } from "./exports.js";
import { startMending } from "./mending.js";
import { listPeople } from "./people.js";
import { startPicking } from "./picking.js";
import { drawRoom } from "./room.js";
import { byId, make, put, showPicture, status } from "./shell.js";
import { clock, drawTimeline, movePlayhead } from "./timeline.js";

const SHORTEST_SPAN = 2, MOST_LANES = 150;
let overview, scene, axes, view, playing, wanted, loading;
let time = 0;  // It runs on through downtime, where there is no scene.

const chosen = () => Number(byId("person").value) || undefined;
const player = { overview: () => overview, scene: () => scene, chosen, seek, pause: () => play(false) };

export async function startReview(setup) {
  Object.assign(page, {
    time: () => scene?.time ?? 0,
    redraw: () => seek(time),
    async change(action, fields) {
      status("waiting", "Working");
      try {
        return await act(action, fields);
      } finally {
        await refresh();
      }
    },
    keys: [["Shift+← →", "A second"], ["Page up, down", "Ten seconds"], ["Home, End", "The start, the end"], ["↑ ↓", "Choose a person"]],
    shortcuts: {
      "shift+arrowleft": () => jump(time - 1), "shift+arrowright": () => jump(time + 1),
      pageup: () => jump(time - 10), pagedown: () => jump(time + 10), home: () => jump(0), end: () => jump(Infinity),
      arrowup: () => choose(neighbour(-1)), arrowdown: () => choose(neighbour(1)),
    },
  });
  byId("sources").firstChild.ariaPressed = "true";
  byId("play").onclick = () => play(!playing);
  byId("back").onclick = () => step(-1);
  byId("forward").onclick = () => step(1);
  byId("scrub").oninput = ({ target }) => jump(target.valueAsNumber);
  byId("speed").onchange = () => jump(time);
  byId("person").onchange = () => choose(chosen());
  byId("people").onpointerdown = ({ target }) => choose(Number(target.closest("li")?.dataset.person));
  byId("closer").onclick = () => zoom(0.5);
  byId("wider").onclick = () => zoom(2);
  byId("earlier").onclick = () => jump(ownLooks().findLast((look) => look.start < scene.time - 1e-3)?.start ?? time);
  byId("later").onclick = () => jump(ownLooks().find((look) => look.start > time + 1e-3)?.start ?? time);
  watchTimeline(byId("timeline"));
  addEventListener("resize", () => scene && (plot(), drawRoom(byId("top"), scene)));
  startMending(player);
  startPicking(player);
  startExports(setup.formats, player);
  await refresh();
}

function watchTimeline(canvas) {
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    choose(axes.personAt(event.offsetY));
    if (event.offsetX >= axes.left) jump(axes.timeAt(event.offsetX));
  };
  canvas.onpointermove = ({ pointerId, offsetX }) => {
    if (canvas.hasPointerCapture(pointerId)) jump(axes.timeAt(offsetX));
    const near = overview?.notes.filter(([at]) => Math.abs(axes.x(at) - offsetX) < 5) ?? [];
    canvas.title = near.map(([, words]) => words || "Marker").join("\n");
  };
  canvas.ondblclick = () => byId("correct").click();
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(event.deltaY > 0 ? 1.25 : 0.8);
  });
}

async function refresh() {
  const [before, shown] = [chosen(), seek(time)];
  overview = await act("overview");
  overview.episodes = overview.episodes.map(([kind, person, target, start, end]) => ({ kind, person, target, start, end }));
  overview.ids = Object.keys(overview.visits).map(Number);
  page.names = overview.names;
  view ??= { start: 0, end: Math.max(overview.duration, 0.1) };
  byId("scrub").max = overview.duration;
  byId("person").replaceChildren(...overview.ids.map((id) => make("option", { value: id, textContent: titleOf(id), selected: id === before })));
  for (const way of ["undo", "redo"]) {
    byId(way).disabled = !overview[way];
    byId(way).textContent = `${way === "undo" ? "Undo" : "Redo"} ${overview[way] ?? ""}`.trim();
  }
  plot();
  await shown;
  show();
  status("running", overview.complete ? "Review" : "Review of an unfinished session", byId("notice").textContent);
}

// Only the newest wish is fetched, so scrubbing never queues up. Steps add up, since each one counts.
function seek(to, steps = 0) {
  time = Math.min(Math.max(to, 0), overview?.duration ?? 0);
  wanted = { steps: steps && steps + (wanted?.steps ?? 0) };
  return loading ??= load().finally(() => loading = null);
}

async function load() {
  while (wanted) {
    const step = Math.min(Math.max(wanted.steps, -100), 100);
    wanted = null;
    const frame = await act("frame", { time, step, layers: [...layersOn] });
    await showPicture(new Blob([Uint8Array.from(atob(frame.picture), (letter) => letter.charCodeAt(0))]));
    scene = frame.scene;
    if (step && (!wanted || wanted.steps)) time = scene.time;
    byId("pick").hidden &&= !frame.depth;
    const gap = overview?.gaps.find(([from, to]) => from <= time && time < to);
    put("notice", gap ? `The source was down${gap[2] && `: ${gap[2]}`}` : frame.trouble ?? "");
    byId("screen").classList.toggle("stale", Boolean(gap));
    byId("screen").classList.toggle("blind", !gap);
    if (overview) show();
  }
}

function show() {
  const span = view.end - view.start;
  if (time < view.start || time > view.end) look(time - span * (playing ? 0.05 : 0.5), span);
  byId("scrub").value = time;
  byId("scrub").ariaValueText = clock(time, 1);
  put("time", `${clock(time, 2)} / ${clock(overview.duration)} · frame ${scene.frame}`);
  movePlayhead(axes, time);
  drawRoom(byId("top"), scene);
  listPeople(scene);
}

function plot() {
  const inView = (id) => overview.visits[id].some(([from, to]) => to >= view.start && from <= view.end);
  const ids = overview.ids.length <= 12 ? overview.ids : overview.ids.filter(inView).slice(0, MOST_LANES);
  axes = drawTimeline({ ...overview, ...view, ids, chosen: chosen() });
  movePlayhead(axes, time);
}

function look(start, span) {
  start = Math.max(Math.min(start, overview.duration - span), 0);
  view = { start, end: start + span };
  plot();
}

function zoom(factor) {
  const span = Math.min(Math.max((view.end - view.start) * factor, SHORTEST_SPAN), overview.duration || 0.1);
  look(time - span / 2, span);
}

function choose(id) {
  if (!id) return;
  byId("person").value = id;
  plot();
}

const neighbour = (way) => overview.ids[overview.ids.indexOf(chosen()) + way];
const ownLooks = () => overview.episodes.filter(({ kind, person }) => kind === "look" && person === chosen());

function step(steps) {
  play(false);
  seek(time, steps);
}

function jump(to) {
  seek(to);
  if (playing) Object.assign(playing, { from: time, since: performance.now() });
}

async function play(on) {
  const own = playing = on && { from: time < overview.duration - 0.1 ? time : 0, since: performance.now() };
  put("play", on ? "Pause" : "Play");
  try {
    while (own && playing === own) {
      await seek(own.from + (performance.now() - own.since) / 1000 * byId("speed").value);
      if (time >= overview.duration) break;
      await new Promise(requestAnimationFrame);
    }
  } finally {
    if (own && playing === own) play(false);
  }
}
