// Shows where the board has been, and what the calibration still needs.

const byId = (id) => document.getElementById(id);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const socket = new WebSocket(new URL("feed/1", location.href).href.replace(/^http/, "ws"));
let state;

function put(id, words) {
  if (byId(id).textContent !== words) byId(id).textContent = words;
}

function status(kind, words, notice = "") {
  byId("status").dataset.state = kind;
  put("status", words);
  put("notice", notice);
  byId("screen").classList.toggle("stale", Boolean(notice));
}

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
    const picture = await createImageBitmap(data);
    Object.assign(byId("video"), { width: picture.width, height: picture.height }).getContext("2d").drawImage(picture, 0, 0);
    picture.close();
  }
  show();
  if (!state.ended && socket.readyState === WebSocket.OPEN) socket.send("");
};
socket.onclose = () => {
  if (!state?.ended) status("trouble", "Not connected", "Eyeline has stopped; its terminal has the result");
};
byId("mirror").onclick = ({ target }) => target.ariaPressed = String(target.ariaPressed !== "true");
