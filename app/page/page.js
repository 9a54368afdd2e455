// Starts the page, live or in review, and sets up what both have: layers, keys, notes and targets.

import { layersOn, page } from "./desk.js";
import { ask, tell } from "./dialog.js";
import { startLive } from "./live.js";
import { palette } from "./paint.js";
import { editPlaces } from "./places.js";
import { startReview } from "./review.js";
import { byId, make } from "./shell.js";

const KEY_NAMES = { " ": "Space", arrowleft: "←", arrowright: "→" };
const setup = await (await fetch("setup.json")).json();
const keyName = (key) => KEY_NAMES[key] ?? key.replace(/\b\w/g, (letter) => letter.toUpperCase());
const keyed = () => [...document.querySelectorAll("button[data-key]")].filter((button) => button.checkVisibility());

palette.push(...setup.palette);
document.body.className = `${setup.review ? "reviewing" : "watching"} ${setup.tools ? "equipped" : ""}`;
const ending = (name, parts) => name.includes("://") ? name : name.split(/[\\/]/).filter(Boolean).slice(-parts).join("/");
const alike = new Set(setup.sources.map((name) => ending(name, 1))).size < setup.sources.length;
byId("sources").append(...setup.sources.map((title) => make("button", { textContent: ending(title, 1 + alike), title })));
Object.entries(setup.layers).forEach(([layer, on], index) => {
  const button = make("button", { textContent: layer, ariaPressed: String(on) });
  if (index < 10) button.dataset.key = (index + 1) % 10;
  if (on) layersOn.add(layer);
  button.onclick = () => {
    if (!layersOn.delete(layer)) layersOn.add(layer);
    button.ariaPressed = String(layersOn.has(layer));
    page.redraw();
  };
  byId("layers").append(button);
});
for (const button of document.querySelectorAll("[data-key]")) button.title = `Key: ${keyName(button.dataset.key)}`;

byId("fullscreen").onclick = () => document.fullscreenElement ? document.exitFullscreen() : byId("stage").requestFullscreen();
byId("targets").onclick = editPlaces;
byId("marker").onclick = () => page.change("note", { time: page.time() }).then(() => tell("Marker set"));
byId("note").onclick = () => {
  const time = page.time();  // A note belongs to the moment at which it was begun.
  ask("Note", [{ name: "text", label: "Text", required: true }], { Add: ({ text }) => page.change("note", { time, text }) });
};
byId("keys").onclick = () => {
  const keys = [...page.keys, ...keyed().map((button) => [keyName(button.dataset.key), button.ariaLabel ?? button.textContent])];
  const list = make("ul", { className: "keys" });
  for (const [key, words] of keys) list.appendChild(make("li")).append(make("kbd", { textContent: key }), words);
  ask("Keys", [list], {});
};

addEventListener("unhandledrejection", (event) => {
  if (event.reason.name !== "Refusal") return;
  event.preventDefault();
  tell(event.reason.message, "trouble");
});
// After a click, Space plays; a button that was reached with Tab keeps it.
addEventListener("click", ({ detail, target }) => detail && !target.closest("dialog") && target.closest("button")?.blur());
addEventListener("keydown", (event) => {
  const { target, altKey, shiftKey } = event, key = event.key?.toLowerCase(), ctrl = event.ctrlKey || event.metaKey;
  const own = (key === " " && target.matches("button")) || (target.matches("select") && /^( |arrow(up|down))$/.test(key));
  if (altKey || own || document.querySelector("dialog[open]")) return;
  const pressed = `${ctrl ? "ctrl+" : ""}${shiftKey && (ctrl || key.length > 1) ? "shift+" : ""}${key === "=" ? "+" : key}`;
  const action = page.shortcuts[pressed], button = keyed().find((each) => each.dataset.key === pressed);
  if (!action && !button) return;
  event.preventDefault();
  if (action) action();
  else button.click();
});

(setup.review ? startReview : startLive)(setup);
