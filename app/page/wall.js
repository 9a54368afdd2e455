// All sources side by side. A click on one shows it alone.

import { layersOn } from "./desk.js";
import { byId, follow, make } from "./shell.js";

const PAUSE_MS = 100;  // Drawing many pictures would take the cores from the tracking.

// Returns the function that takes the wall down.
export function showWall(tabs) {
  const wall = byId("wall");
  wall.hidden = false;
  wall.style.gridTemplateColumns = `repeat(${Math.ceil(Math.sqrt(tabs.length))}, minmax(0, 1fr))`;
  const leaves = tabs.map((tab, index) => {
    const tile = wall.appendChild(make("button", { onclick: () => tab.click() }));
    const canvas = tile.appendChild(make("canvas")), caption = tile.appendChild(make("span"));
    const say = (words, stale) => {
      caption.textContent = `${tab.textContent} · ${words}`;
      tile.classList.toggle("stale", stale);
    };
    return follow(index + 1, {
      canvas,
      words: () => ["tile", ...layersOn].join(" "),
      pause: (next) => setTimeout(() => requestAnimationFrame(next), PAUSE_MS),
      lost: (last) => last?.ended || say("not connected", true),
      shown({ scene, fps, trouble, fault, ended, recording }) {
        const running = scene && `${scene.people.length} in view · ${fps?.toFixed(0) ?? "–"} frames/s${recording ? " · recording" : ""}`;
        say(fault || (ended ? "ended" : trouble ?? running ?? "starting"), Boolean(fault || trouble));
      },
    });
  });
  return () => {
    leaves.forEach((leave) => leave());
    wall.replaceChildren();
    wall.hidden = true;
  };
}
