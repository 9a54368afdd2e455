// What the live page and the calibration page share: the status, the video and the address of a feed.

const RETRY_MS = 1500;

export const byId = (id) => document.getElementById(id);
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const openFeed = (source) => new WebSocket(new URL(`feed/${source}`, location.href).href.replace(/^http/, "ws"));

// A screen reader would repeat words that are set again.
export function put(id, words) {
  if (byId(id).textContent !== words) byId(id).textContent = words;
}

// Asks a source's feed for one state after another, each with its picture, until the function that it returns is called.
export function follow(source, { canvas, words, shown, lost, pause = requestAnimationFrame }) {
  let socket, state, over = false;
  const ask = () => socket.readyState === WebSocket.OPEN && socket.send(words());
  function connect() {
    if (over) return;
    socket = Object.assign(openFeed(source), { onopen: ask });
    socket.onmessage = async ({ data }) => {
      if (typeof data === "string") state = JSON.parse(data);
      else await showPicture(data, canvas);
      if (over || (typeof data === "string" && state.picture)) return;
      shown(state);
      if (state.ended) setTimeout(ask, 500);
      else pause(ask);  // A hidden tab asks for nothing.
    };
    socket.onclose = () => {
      if (over) return;
      lost(state);
      setTimeout(connect, RETRY_MS);
    };
  }
  connect();
  return () => {
    over = true;
    socket.close();
  };
}

export function status(kind, words, notice = "") {
  byId("status").dataset.state = kind;
  put("status", words);
  put("notice", notice);
  byId("screen").classList.toggle("stale", Boolean(notice));
}

// Where a pointer is, as shares of the picture, which fits inside its canvas.
export function sharesAt({ x, y }) {
  const video = byId("video"), box = video.getBoundingClientRect(), zoom = Math.min(box.width / video.width, box.height / video.height);
  return [0.5 + (x - box.x - box.width / 2) / zoom / video.width, 0.5 + (y - box.y - box.height / 2) / zoom / video.height];
}

export async function showPicture(jpeg, video = byId("video")) {
  const picture = await createImageBitmap(jpeg);
  if (video.width !== picture.width || video.height !== picture.height) {
    Object.assign(video, { width: picture.width, height: picture.height });
  }
  video.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
}
