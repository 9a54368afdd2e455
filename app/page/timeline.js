// The timeline: a lane for each person, and a bar for each look.

import { nameOf } from "./desk.js";
import { INK, LINE, MUTUAL, badge, begin, colourOf, line, text } from "./paint.js";
import { byId } from "./shell.js";

const AXIS = 18, BADGE = 30, NAME = 100, RIGHT = 14, TICK_PIXELS = 60;
const STEPS = [0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600, 10800, 86400];

export function clock(seconds, places = 0) {
  const [whole, part] = (Math.floor(seconds * 10 ** places + 1e-6) / 10 ** places).toFixed(places).split(".");
  const [h, m, s] = [whole / 3600, whole / 60 % 60, whole % 60].map(Math.floor);
  return `${h ? `${h}:${String(m).padStart(2, "0")}` : m}:${String(s).padStart(2, "0")}${part ? `.${part}` : ""}`;
}

// Draws from `start` to `end`, with bars up to `until`. Returns the ways from times to pixels and back.
export function drawTimeline({ ids, episodes, gaps, notes = [], visits = {}, masked = [], chosen, start, end, until = end }) {
  const canvas = byId("timeline"), room = byId("lanes").clientHeight, rows = new Map(ids.map((id, row) => [id, row]));
  const lane = Math.min(Math.max(Math.floor((room - AXIS) / Math.max(ids.length, 1)), 22), 36);
  canvas.style.height = `${Math.max(AXIS + lane * ids.length, room)}px`;
  const { pen, width, height } = begin(canvas), named = ids.some((id) => nameOf(id) !== String(id));
  const left = BADGE + named * NAME, scale = (width - left - RIGHT) / (end - start);
  const place = (time) => left + (time - start) * scale, x = (time) => place(Math.min(Math.max(time, start), until));
  const bar = (id, from, to, top, size, colour) => {
    if (!rows.has(id) || x(to) <= x(from)) return;
    const box = [x(from), AXIS + lane * rows.get(id) + top, Math.max(x(to) - x(from) - 1, Math.min(x(to) - x(from), 1)), size];
    pen.fillStyle = colour;
    if (box[2] < 6) return pen.fillRect(...box);
    pen.beginPath();
    pen.roundRect(...box, 4);
    pen.fill();
  };
  if (rows.has(chosen)) {
    pen.fillStyle = "#38bdf81c";
    pen.fillRect(0, AXIS + lane * rows.get(chosen) - 1, width, lane);
  }
  const step = STEPS.find((seconds) => seconds * scale > TICK_PIXELS) ?? STEPS.at(-1);
  for (let time = Math.ceil(start / step) * step; time <= end; time += step) {
    line(pen, [place(time), AXIS], [place(time), height], LINE);
    text(pen, clock(time + 1e-6, Number(step < 1)), place(time), 8);
  }
  for (const [from, to] of gaps.filter(([, to]) => to > start)) {
    pen.fillStyle = "#fb923c22";
    pen.fillRect(x(from), AXIS, x(to) - x(from), height);
    if (x(to) - x(from) > 40) text(pen, "down", (x(from) + x(to)) / 2, (AXIS + height) / 2, "#fb923c");
  }
  for (const id of ids) for (const [from, to] of visits[id] ?? []) bar(id, from, to, 2, lane - 9, "#ffffff1a");
  for (const { kind, person, target, start: from, end: to } of episodes) {
    if (kind === "look") {
      bar(person, from, to, 2, lane - 9, colourOf(target));
      const words = `→ ${nameOf(target)}`, fits = x(to) - x(from) > 24 && x(to) - x(from) > pen.measureText(words).width + 14;
      if (fits && rows.has(person)) text(pen, words, (x(from) + x(to)) / 2, AXIS + lane * (rows.get(person) + 0.5) - 2, INK, 600);
    } else if (kind === "mutual") {
      for (const id of [person, target]) bar(id, from, to, lane - 6, 4, MUTUAL);
    } else {
      bar(person, from, to, lane - 6, 2, "#fff");
    }
  }
  const inView = (time) => time >= start && time <= end;
  for (const time of masked.filter(inView)) line(pen, [place(time), AXIS - 3], [place(time), AXIS], MUTUAL, 2);
  for (const [time] of notes.filter(([time]) => inView(time))) {
    line(pen, [place(time), AXIS - 2], [place(time), height], "#f472b6", 1, [2, 3]);
    text(pen, "▼", place(time), AXIS - 3, "#f472b6");
  }
  for (const [id, row] of rows) {
    const middle = AXIS + lane * (row + 0.5) - 2, letters = [...nameOf(id)];
    badge(pen, id, 11, middle, 10);
    if (nameOf(id) === String(id)) continue;
    pen.textAlign = "left";
    while (pen.measureText(letters.join("")).width > NAME - 6) letters.splice(-2, 2, "…");
    text(pen, letters.join(""), BADGE - 3, middle, "#e6edf5");
    pen.textAlign = "center";
  }
  return { x, timeAt: (pixel) => start + (pixel - left) / scale, personAt: (pixel) => ids[Math.floor((pixel - AXIS) / lane)], left };
}

export function movePlayhead({ x }, time) {
  byId("playhead").style.left = `${x(time)}px`;
}
