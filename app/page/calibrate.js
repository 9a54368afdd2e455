// Shows where the board has been, and what the calibration still needs.

import { byId, make, openFeed, put, showPicture, status } from "./shell.js";

const socket = openFeed(1);
let state;

function show() {
  const { ended, saved, trouble, board, goals } = state;
  if (ended) status(saved ? "running" : "trouble", saved ? "Calibrated" : "Not calibrated");
  else if (trouble) status("trouble", "Reconnecting", trouble);
  else if (!board) status("waiting", "Starting", "Waiting for the first frame");
  else status("running", "Calibrating");
  put("advice", state.advice);
  put("board", board ?? "");
  put("views", String(state.views));
  byId("controls").style.display = byId("help").style.display = ended ? "none" : "";
  byId("video").classList.toggle("mirrored", byId("mirror").ariaPressed === "true" && !state.report);
  goals.forEach(({ name, progress }, index) => {
    const row = byId("goals").children[index] ?? byId("goals").appendChild(make("label", { textContent: name }));
    (row.control ?? row.appendChild(make("progress"))).value = progress;
  });
}

socket.onopen = () => socket.send("");
socket.onmessage = async ({ data }) => {
  if (typeof data === "string") {
    state = JSON.parse(data);
    if (state.picture) return;
  } else {
    await showPicture(data);
  }
  show();
  if (!state.ended && socket.readyState === WebSocket.OPEN) socket.send("");
};
socket.onclose = () => {
  if (!state?.ended) status("trouble", "Not connected", "Eyeline has stopped; its terminal has the result");
};
byId("mirror").onclick = ({ target }) => target.ariaPressed = String(target.ariaPressed !== "true");
