// What the live page and the calibration page share: the status, the video and the address of a feed.

export const byId = (id) => document.getElementById(id);
export const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const openFeed = (source) => new WebSocket(new URL(`feed/${source}`, location.href).href.replace(/^http/, "ws"));

// A screen reader would repeat words that are set again.
export function put(id, words) {
  if (byId(id).textContent !== words) byId(id).textContent = words;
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

export async function showPicture(jpeg) {
  const picture = await createImageBitmap(jpeg), video = byId("video");
  if (video.width !== picture.width || video.height !== picture.height) {
    Object.assign(video, { width: picture.width, height: picture.height });
  }
  video.getContext("2d").drawImage(picture, 0, 0);
  picture.close();
}
