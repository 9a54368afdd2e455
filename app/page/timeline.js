// The running timeline: a lane for each person, and a bar for each look.

import { INK, LINE, MUTUAL, badge, begin, colourOf, line, text } from "./paint.js";

const SHORTEST_SPAN = 15, LONGEST_SPAN = 60, AXIS = 18, LEFT = 30;

export function clock(seconds) {
  const [h, m, s] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(Math.floor);
  return `${h ? `${h}:${String(m).padStart(2, "0")}` : m}:${String(s).padStart(2, "0")}`;
}

export function drawTimeline(canvas, { scene, history, gaps }) {
  const ids = [...new Set([...scene.people.map((p) => p.id), ...history.map((e) => e.person)])].sort((a, b) => a - b);
  const room = canvas.parentElement.clientHeight;
  const lane = Math.min(Math.max(Math.floor((room - AXIS) / Math.max(ids.length, 1)), 22), 36);
  canvas.style.height = `${Math.max(AXIS + lane * ids.length, room)}px`;
  const { pen, width, height } = begin(canvas);
  const end = Math.max(scene.time, SHORTEST_SPAN), start = Math.max(end - LONGEST_SPAN, 0);
  const x = (time) => LEFT + (Math.min(Math.max(time, start), scene.time, end) - start) / (end - start) * (width - LEFT - 14);
  const step = width / (end - start) > 12 ? 5 : 15;
  for (let time = Math.ceil(start / step) * step; time <= end; time += step) {
    const at = LEFT + (time - start) / (end - start) * (width - LEFT - 14);
    line(pen, [at, AXIS], [at, height], LINE);
    text(pen, clock(time), at, 8);
  }
  for (const [from, to] of gaps.filter(([, to]) => to > start)) {
    pen.fillStyle = "#fb923c22";
    pen.fillRect(x(from), AXIS, x(to) - x(from), height);
    if (x(to) - x(from) > 40) text(pen, "down", (x(from) + x(to)) / 2, (AXIS + height) / 2, "#fb923c");
  }
  const bar = (id, { start, end }, top, size, colour) => {
    if (!ids.includes(id) || x(end) <= x(start)) return;
    pen.fillStyle = colour;
    pen.beginPath();
    pen.roundRect(x(start), AXIS + lane * ids.indexOf(id) + top, Math.max(x(end) - x(start) - 1, 1), size, 4);
    pen.fill();
  };
  for (const episode of history) {
    const { kind, person, target } = episode, length = x(episode.end) - x(episode.start);
    if (kind === "look") {
      bar(person, episode, 2, lane - 9, colourOf(target));
      const middle = [x(episode.start) + length / 2, AXIS + lane * ids.indexOf(person) + lane / 2 - 2];
      if (length > 8 * String(target).length + 20) text(pen, `→ ${target}`, ...middle, INK, 600);
    } else {
      for (const id of kind === "mutual" ? [person, target] : [person]) {
        bar(id, episode, lane - 6, kind === "mutual" ? 4 : 2, kind === "mutual" ? MUTUAL : "#fff");
      }
    }
  }
  ids.forEach((id, row) => badge(pen, id, 11, AXIS + lane * row + lane / 2 - 2, 10));
  line(pen, [x(scene.time), AXIS], [x(scene.time), height], "#e6edf5");
}
