// The top view: the camera at the bottom, and each head with the wedge that it probably points into.

import { LINE, MUTUAL, QUIET, badge, begin, colourOf, line, text } from "./paint.js";

let reach = 0;  // The metres in view. It grows quickly and shrinks slowly, so the map stays calm.

export function drawRoom(canvas, scene) {
  const { pen, width, height } = begin(canvas);
  // Seen along the floor, if it is known: x is to the right and z forward.
  const [right, forward] = scene.floor?.axes ?? [[1, 0, 0], [0, 0, 1]];
  const level = (vector) => [right, [0, 0, 0], forward].map((axis) => axis.reduce((sum, v, i) => sum + v * vector[i], 0));
  const people = scene.people.filter((person) => person.position).map((person) => ({
    ...person, position: level(person.position), direction: level(person.direction), share: person.range_error / Math.hypot(...person.position),
  }));
  const things = scene.targets.filter((target) => target.position).map(({ name, position }) => ({ name, position: level(position) }));
  const tall = Math.max(height - 34, 1), wide = Math.max(width / 2 - 20, 1);
  const needed = Math.max(1.5, ...[...people, ...things].map(({ position: [x, , z] }) => 1.2 * Math.max(z, Math.abs(x) * tall / wide)));
  reach = reach ? reach + (needed - reach) * (needed > reach ? 0.2 : 0.01) : needed;
  const scale = tall / reach, origin = [width / 2, height - 24];
  const place = ([x, , z]) => [origin[0] + x * scale, origin[1] - z * scale];
  const { cx, fx, width: pixels } = scene.camera;
  const edges = [-cx, pixels - cx].map((offset) => level([offset / fx, 0, 1])).map(([x, , z]) => Math.atan2(x, z) - Math.PI / 2);

  wedge(pen, origin, 2 * (width + height), ...edges, "#ffffff09");
  const step = [0.5, 1, 2, 5, 10, 20].find((metres) => reach / metres <= 7) ?? Math.ceil(reach / 50) * 10;
  for (let metres = step; metres < 1.5 * reach; metres += step) {
    Object.assign(pen, { strokeStyle: LINE, lineWidth: 1 });
    pen.beginPath();
    pen.arc(...origin, metres * scale, ...edges);
    pen.stroke();
    text(pen, `${metres} m`, origin[0] + metres * scale * Math.cos(edges[1]) + 16, origin[1] + metres * scale * Math.sin(edges[1]) + 6);
  }
  pen.fillStyle = QUIET;
  pen.fillRect(origin[0] - 8, origin[1] + 3, 16, 10);
  pen.fillRect(origin[0] - 3, origin[1] - 1, 6, 5);

  const places = new Map([["camera", origin], ...people.map((person) => [person.id, place(person.position)])]);
  for (const { name, position } of things) {  // One behind the camera is shown at the edge.
    const [x, y] = place(position), at = [x, Math.min(y, height - 8)];
    places.set(name, at);
    pen.fillStyle = colourOf(name);
    pen.fillRect(at[0] - 5, at[1] - 5, 10, 10);
    text(pen, name, at[0], at[1] - 13, colourOf(name));
  }
  for (const { id, position, direction, uncertainty, share } of people) {
    const at = places.get(id);
    line(pen, ...[1 - share, 1 + share].map((factor) => place(position.map((v) => v * factor))), `${colourOf(id)}44`, 7);
    const angle = Math.atan2(-direction[2], direction[0]), half = Math.max(uncertainty, 8) * Math.PI / 180 * 1.3;
    const glow = pen.createRadialGradient(...at, 6, ...at, 70);
    glow.addColorStop(0, `${colourOf(id)}cc`);
    glow.addColorStop(1, `${colourOf(id)}00`);
    wedge(pen, at, 70, angle - half, angle + half, glow);
  }
  for (const kind of ["look", "mutual"]) {
    for (const { person, target } of scene.episodes.filter((episode) => episode.kind === kind)) {
      if (!places.has(person) || !places.has(target)) continue;
      const style = kind === "mutual" ? [MUTUAL, 4] : [colourOf(person), 1.5, [4, 5]];
      line(pen, places.get(person), places.get(target), ...style);
    }
  }
  for (const { id } of people) badge(pen, id, ...places.get(id), 11);
  const { height: up, tilt } = scene.floor ?? {};
  pen.textAlign = "left";
  text(pen, scene.floor ? `${up ? `${up.toFixed(1)} m up, ` : ""}${Math.abs(tilt).toFixed(0)}° ${tilt < 0 ? "up" : "down"}` : "taken as level", origin[0] + 16, origin[1] + 9);
}

function wedge(pen, centre, radius, from, to, fill) {
  pen.fillStyle = fill;
  pen.beginPath();
  pen.moveTo(...centre);
  pen.arc(...centre, radius, from, to);
  pen.fill();
}
