// What the page asks of the server, and what its parts know of each other.

export const layersOn = new Set();

// The live page and the review page fill this in. `change` is an action after which the page is brought up to date.
export const page = { source: 1, names: {}, keys: [], shortcuts: {}, time: () => null, redraw() {}, change: act };

export function nameOf(who) {
  return typeof who === "number" ? page.names[who] ?? String(who) : who;
}

export function titleOf(id) {
  return id in page.names ? `${nameOf(id)} (${id})` : `Person ${id}`;
}

export async function act(action, fields = {}) {
  const refuse = (message) => { throw Object.assign(new Error(message[0].toUpperCase() + message.slice(1)), { name: "Refusal" }); };
  const response = await fetch(`do/${page.source}/${action}`, { method: "POST", body: JSON.stringify(fields) })
    .catch(() => refuse("Eyeline has stopped, or cannot be reached"));
  const { result, error } = await response.json().catch(() => refuse(`Eyeline answered: ${response.statusText}`));
  return error ? refuse(error) : result;
}
