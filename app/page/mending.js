// The edits of a session under review.

import { page, titleOf } from "./desk.js";
import { ask, listOf, tell } from "./dialog.js";
import { byId } from "./shell.js";
import { clock } from "./timeline.js";

const edit = (kind, fields) => page.change("edit", { kind, fields });
const seconds = (name, label, value) => ({ name, label: `${label} (s)`, type: "number", min: 0, value: value && Number(value.toFixed(6)) });
const SCORING = {
  "attention.shortest_look": "Shortest look (s)", "attention.longest_gap": "Longest gap in a look (s)",
  "attention.tolerance": "Tolerance (degrees)", "camera.tilt": "Camera's tilt (degrees down)", "camera.height": "Camera's height (m)",
};

export function startMending(player) {
  const { overview, scene } = player;
  const others = (person) => overview().ids.filter((id) => id !== person).map((id) => [id, titleOf(id)]);
  const OPEN_END = "With no end, it holds for the rest of the session.";
  const tools = {
    rename: (person) => ask(`Name ${titleOf(person)}`, [{ name: "name", label: "Name", value: page.names[person] }], {
      Save: ({ name }) => edit("name", { person, name }),
    }),
    merge: (person) => ask(`Merge ${titleOf(person)}`, [{ name: "other", label: "Is the same person as", options: others(person), required: true }], {
      Merge: async ({ other }) => {
        await edit("merge", { person, other });
        byId("person").value = other;
        byId("person").onchange();
      },
    }),
    async split(person) {
      const { time } = scene(), { newcomer } = overview();
      await edit("split", { person, start: time });
      tell(`From ${clock(time, 2)} on, ${titleOf(person)} is ${titleOf(newcomer)}`);
    },
    swap: (person) => ask(`Swap ${titleOf(person)}`, [
      { name: "other", label: "With", options: others(person), required: true }, seconds("start", "From", scene().time), seconds("end", "To"), OPEN_END,
    ], { Swap: ({ start, ...fields }) => edit("swap", { person, start: start ?? 0, ...fields }) }),
    ignore: (person) => ask(`Ignore ${titleOf(person)}`, [seconds("start", "From", 0), seconds("end", "To"), OPEN_END], {
      Ignore: ({ start, end }) => edit("ignore", { person, start: start ?? 0, end }),
    }),
    correct(person) {
      const { duration, settings } = overview(), { time, episodes } = scene();
      const look = episodes.find((episode) => episode.kind === "look" && episode.person === person);
      const { start, end, target } = look ?? { start: time, end: Math.min(time + 1, duration) }, replaces = look && [start, end];
      const things = [...settings.targets.map(({ name }) => name), "camera", "elsewhere", "unknown"].map((name) => [name, name]);
      ask(`${look ? "Correct the" : "Add a"} look of ${titleOf(person)}`, [
        { name: "target", label: "Looks at", options: [...others(person), ...things], value: target },
        { ...seconds("start", "From", start), required: true }, { ...seconds("end", "To", end), required: true },
      ], {
        Save: (fields) => edit("look", { person, replaces, ...fields }),
        ...look && { Delete: () => edit("look", { person, start, end, target: "elsewhere" }) },
      });
    },
  };
  for (const [id, tool] of Object.entries(tools)) {
    byId(id).onclick = () => {
      player.pause();
      return player.chosen() ? tool(player.chosen()) : tell("Nobody is in this session");
    };
  }
  byId("undo").onclick = () => page.change("undo");
  byId("redo").onclick = () => page.change("redo");
  byId("participants").onclick = () => ask("Participants", [
    { name: "count", label: "How many took part", type: "number", min: 1, step: 1, required: true },
    `The ${overview().ids.length} tracks are joined by place and clothes, and numbered from the left. Those left over are ignored.`,
  ], { Join: (fields) => edit("participants", fields) });
  byId("scoring").onclick = () => {
    const { settings } = overview();
    ask("Scoring", [
      ...Object.entries(SCORING).map(([name, label]) => ({ name, label, type: "number", value: settings[name], required: name.startsWith("att") })),
      { name: "attention.camera", label: "The camera is a target", type: "checkbox", value: settings["attention.camera"] },
    ], { "Score again": (values) => edit("settings", { values }) });
  };
  byId("notes").onclick = () => {
    const rows = overview().notes.map(([time, text]) => [`${clock(time, 1)} · ${text || "Marker"}`, {
      "Go to": () => (dialog.close(), player.seek(time)),
      Remove: () => (dialog.close(), edit("remove note", { time, text })),
    }]);
    const dialog = ask("Notes", [rows.length ? listOf(rows) : "There are none. N adds a note, and M a marker."], {});
  };
}
