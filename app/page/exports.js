// Exports from the page. They arrive as downloads.

import { act } from "./desk.js";
import { ask, tell } from "./dialog.js";
import { byId, make } from "./shell.js";

const PROGRESS_MS = 700;

export function startExports({ report, ...formats }, player) {
  async function download(format, title, blur = false) {
    let working = true;
    const watch = setInterval(async () => {
      const share = await act("progress") / player.overview().duration;
      if (working) tell(`${title}: ${Math.floor(100 * share)}%`, "lasting");
    }, PROGRESS_MS);
    try {
      make("a", { href: await act("export", { format, blur }), download: "" }).click();
      tell(`${title}: done`);
    } finally {
      working = false;
      clearInterval(watch);
    }
  }

  byId("report").onclick = () => download("report", report);
  byId("export").onclick = () => ask("Export", [
    { name: "format", label: "Format", options: Object.entries(formats) },
    { name: "blur", label: "Blur heads in a video", type: "checkbox" },
  ], { Download: ({ format, blur }) => void download(format, formats[format], blur && format === "video") });
}
