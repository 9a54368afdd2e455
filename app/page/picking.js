// Masks from clicks in depth. The server keeps the drafts until they are accepted or discarded.

import { act, page, titleOf } from "./desk.js";
import { tell } from "./dialog.js";
import { byId, make, put, sharesAt } from "./shell.js";

export function startPicking(player) {
  let drafts = 0, following = false;
  const who = () => Number(byId("masked").value), fields = () => ({ time: player.scene().time, person: who() });

  function count(number) {
    drafts = number;
    put("accept", drafts > 1 ? `Accept ${drafts} frames` : "Accept");
    byId("accept").disabled = byId("discard").disabled = !drafts;
  }

  function listPeople() {
    const { ids, newcomer } = player.overview(), chosen = player.chosen();
    const options = ids.map((id) => make("option", { value: id, textContent: titleOf(id), selected: id === chosen }));
    byId("masked").replaceChildren(...options, make("option", { value: newcomer, textContent: `A new person (${newcomer})` }));
  }

  async function pick(click) {
    following = false;
    player.pause();
    count(await act("pick", { ...fields(), click }));
    await page.redraw();
  }

  // The first click on someone who is tracked says whose mask it is.
  function recognise([x, y]) {
    const { people, camera } = player.scene(), [across, down] = [x * camera.width, y * camera.height];
    const under = people.filter(({ box }) => across > box[0] && across < box[0] + box[2] && down > box[1] && down < box[1] + box[3]);
    if (under.length === 1 && byId("masked").querySelector(`[value="${under[0].id}"]`)) byId("masked").value = under[0].id;
  }

  async function settle(accept) {
    following = false;
    await page.change("settle", { person: who(), accept });
    if (accept) tell(`Accepted for ${titleOf(who())}`);
    count(0);
    delete byId("masked").dataset.given;
  }

  byId("pick").onclick = () => {
    const on = byId("screen").classList.toggle("picking");
    byId("pick").ariaPressed = String(on);
    byId("picking").hidden = !on;
    following = false;
    dispatchEvent(new Event("resize"));
    if (on && !drafts) listPeople();
    count(drafts);
  };
  byId("masked").onchange = ({ target }) => target.dataset.given = "yes";
  byId("screen").addEventListener("pointerdown", (event) => {
    const shares = sharesAt(event);
    if (!byId("screen").matches(".picking:not(.drawing)") || event.button || shares.some((share) => share < 0 || share >= 1)) return;
    if (!drafts && !byId("masked").dataset.given) recognise(shares);
    pick([...shares, !event.shiftKey]);
  });
  byId("unclick").onclick = () => pick(null);
  byId("accept").onclick = () => settle(true);
  byId("discard").onclick = () => settle(false);
  byId("follow").onclick = async () => {
    if (!(following = !following)) return;
    player.pause();
    put("follow", "Stop");
    try {
      while (following) {
        const next = await act("follow", fields());
        count(next.drafts);
        await player.seek(next.time);
      }
    } finally {
      following = false;
      put("follow", "Follow");
    }
  };
  addEventListener("beforeunload", (event) => drafts && event.preventDefault());
  act("settle", { person: 1, accept: false });  // Drafts of an earlier page are not this one's.
}
