// What the top view and the timeline share.

export const MUTUAL = "#fde047", LINE = "#263040", QUIET = "#93a1b5", INK = "#0b0f14";
export const palette = [];

export function colourOf(target) {
  return typeof target === "number" ? palette[(target - 1) % palette.length] : "#cbd5e1";
}

// A cleared context that counts in CSS pixels, and its size.
export function begin(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const size = [width, height].map((side) => Math.round(side * devicePixelRatio));
  if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineCap: "round" });
  return { pen, width, height };
}

export function text(pen, words, x, y, colour = QUIET, weight = 400) {
  Object.assign(pen, { fillStyle: colour, font: `${weight} 11px system-ui, sans-serif` });
  pen.fillText(words, x, y);
}

export function line(pen, from, to, colour, width = 1, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.setLineDash(dashes);
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  pen.stroke();
  pen.setLineDash([]);
}

export function badge(pen, id, x, y, radius) {
  pen.fillStyle = colourOf(id);
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fill();
  text(pen, id, x, y + 0.5, INK, 700);
}
