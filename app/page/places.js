// Named targets and regions to ignore: listing, drawing and placing them.

import { act, page } from "./desk.js";
import { ask, listOf, tell } from "./dialog.js";
import { byId, sharesAt } from "./shell.js";

const SMALLEST_SHARE = 0.01;
const AXES = { position: ["x, right", "y, down", "z, forward"], room: ["Right", "Forward", "Above the floor"] };

export async function editPlaces() {
  const places = await act("places");
  const save = async (changes) => tell(await page.change("place", { ...places, ...changes }));
  const without = (list, item) => ({ [list]: places[list].filter((other) => other !== item) });
  const put = (old) => (target) => save({ targets: old ? places.targets.map((t) => t === old ? target : t) : [...places.targets, target] });
  const then = (step) => () => { dialog.close(); return step(); };
  const rows = [
    ...places.targets.map((target) => [`${target.name} · ${described(target)}`, {
      Change: then(() => (target.area ? askDrawn : askPlaced)(target, put(target))),
      Remove: then(() => save(without("targets", target))),
    }]),
    ...places.ignore.map((region, index) => [`Ignored region ${index + 1}`, { Remove: then(() => save(without("ignore", region))) }]),
  ];
  const help = "A target competes with people for attention. In an ignored region nobody counts.";
  const dialog = ask("Targets", [help, listOf(rows)], {
    "Draw a target": () => drag(async (area) => askDrawn({ area, distance: await act("distance", { area, time: page.time() }) }, put())),
    "Place one in metres": then(() => askPlaced({ position: [] }, put())),
    "Draw a region to ignore": () => drag((area) => save({ ignore: [...places.ignore, { area }] })),
  });
}

function described({ area, distance, position, room }) {
  if (area) return distance ? `drawn, ${distance} m away` : "drawn";
  return `${(position ?? room).join(", ")} m${room ? " in the room" : ""}`;
}

function askDrawn({ name, area, distance }, save) {
  ask("Drawn target", [
    { name: "name", label: "Name", value: name, required: true },
    { name: "distance", label: "Metres from the camera", type: "number", value: distance },
    "Without a distance it is taken to be about as far away as whoever looks, and looks are less sure.",
  ], { Save: (values) => save({ ...values, area }) });
}

function askPlaced(target, save) {
  const place = target.position ?? target.room, frames = [["position", "The camera, along its axes"], ["room", "The floor below the camera"]];
  const labels = (frame) => AXES[frame].map((axis) => `${axis} (m)`), frame = target.room ? "room" : "position";
  const dialog = ask("Placed target", [
    { name: "name", label: "Name", value: target.name, required: true },
    { name: "frame", label: "Measured from", options: frames, value: frame, onchange: (event) => relabel(frames[event.target.selectedIndex][0]) },
    ...labels(frame).map((label, index) => ({ name: index, label, type: "number", value: place[index], required: true, className: "axis" })),
    { name: "radius", label: "Radius (m)", type: "number", value: target.radius ?? 0.25, required: true },
    "It may be out of view. Measuring from the floor needs the camera's height and tilt.",
  ], { Save: (values) => save({ name: values.name, [values.frame]: [values[0], values[1], values[2]], radius: values.radius }) });
  const relabel = (chosen) => dialog.querySelectorAll(".axis").forEach((input, index) => {
    input.ariaLabel = input.previousSibling.data = labels(chosen)[index];
  });
}

// Lets the user drag a rectangle over the video, and passes it on as shares of the picture.
function drag(drawn) {
  const screen = byId("screen"), band = byId("band"), done = new AbortController(), options = { signal: done.signal };
  const end = () => { done.abort(); band.hidden = true; screen.classList.remove("drawing"); tell(""); };
  let from;
  screen.classList.add("drawing");
  tell("Drag a rectangle over the video. Escape cancels.", "lasting");
  screen.addEventListener("pointerdown", (event) => screen.setPointerCapture((from = event).pointerId), options);
  screen.addEventListener("pointermove", ({ x, y }) => {
    if (!from) return;
    const sides = { left: Math.min(x, from.x), top: Math.min(y, from.y), width: Math.abs(x - from.x), height: Math.abs(y - from.y) };
    for (const [side, pixels] of Object.entries(sides)) band.style[side] = `${pixels}px`;
    band.hidden = false;
  }, options);
  screen.addEventListener("pointerup", (event) => {
    if (!from) return;
    const [a, b] = [from, event].map((at) => sharesAt(at).map((share) => Math.min(Math.max(share, 0), 1)));
    const area = [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1])];
    from = null;
    if (Math.min(area[2], area[3]) < SMALLEST_SHARE) return;
    end();
    drawn(area.map((share) => Number(share.toFixed(4))));
  }, options);
  addEventListener("keydown", ({ key }) => key === "Escape" && end(), options);
}
