// The list of those in view.

import { nameOf } from "./desk.js";
import { colourOf } from "./paint.js";
import { byId, make } from "./shell.js";
import { clock } from "./timeline.js";

const KINDS = { measured: "measured", estimated: "≈ estimated from head size" };

export function listPeople({ people, episodes, time }) {
  byId("count").textContent = `${people.length} in view at ${clock(time)}`;
  byId("kind").textContent = [...new Set(people.map((p) => KINDS[p.position_kind]))].filter(Boolean).sort().join(" · ");
  byId("people").replaceChildren(...people.map((person) => personRow(person, episodes)));
}

function personRow({ id, target, position, position_kind: kind, facing }, episodes) {
  const mutual = episodes.find((e) => e.kind === "mutual" && [e.person, e.target].includes(id));
  const look = episodes.find((e) => e.kind === "look" && e.person === id);
  let doing = target === "unknown" ? "direction unsure" : "looks elsewhere";
  if (mutual) doing = `mutual look with ${nameOf(mutual.person === id ? mutual.target : mutual.person)}`;
  else if (look) doing = `looks at ${look.target === "camera" ? "the camera" : nameOf(look.target)}`;
  else if (!position) doing = "head not in view";
  const row = make("li", { className: mutual ? "mutual" : "" }), mark = make("b", { textContent: nameOf(id) });
  mark.style.background = colourOf(id);
  row.dataset.person = id;
  const where = position ? `${facing} · ${kind === "estimated" ? "≈ " : ""}${Math.hypot(...position).toFixed(1)} m` : "";
  row.append(mark, make("span", { textContent: doing }), make("small", { textContent: where }));
  return row;
}
