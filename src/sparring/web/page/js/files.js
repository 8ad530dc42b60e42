// Files of games. The game on the board is kept with its entry of the history, so it is never another's.

import { useMemo, useRef } from "../lib/hooks.js";
import { joinMoves } from "./address.js";
import { Refusal, ask } from "./api.js";
import { isWaitingOn, send } from "./inputs.js";
import { push, recall, save, startAfresh, store, update } from "./store.js";
import { Field, button, html, option } from "./ui.js";

const NAMED_IN_TITLE = ["Black", "White", "Red", "Yellow"];

// Every file that was opened, by an id, for Back to find. The latest also outlasts a reload.
const files = new Map(recall("file") ?? []);

/** The address and what is kept with it, for game `index` of a file. */
function placeIn(file, index, ply = 0) {
  const record = files.get(file)[index];
  const values = {
    game: record.game,
    position: record.start,
    moves: joinMoves(record.moves),
    from: "",
    tried: "",
    ply,
  };
  if (record.game !== store.values.game) values.analyst = "";
  return [values, { file, index, record }];
}

/** The handler of the input "read", whose argument is a File, or a Blob of pasted text. */
export const reader = (catalogue, game) => async (content, signal) => {
  const most = catalogue.limits.upload;
  if (content.size > most) throw new Refusal(`The file is larger than the limit of ${most / 2 ** 20} MiB.`);
  const { games: records } = await ask(`games?game=${encodeURIComponent(game)}`, content, signal);
  const isPasted = !(content instanceof File);
  function open() {
    const [file, [first]] = [String(Math.random()), records];
    files.set(file, records);
    save("file", [[file, records]]);
    const isPosition = isPasted && records.length === 1 && !Object.keys(first.tags).length;
    update({ alert: null });
    push(...placeIn(file, 0, isPosition ? "" : 0));
  }
  // A typo is there to be mended, so it replaces nothing. A file's bad game is no reason to refuse the rest.
  const typo = isPasted && records.find((record) => record.error)?.error;
  return typo
    ? () => update({ alert: { message: typo, offer: { label: "Open it anyway", accept: open } } })
    : open;
};

export function onDrop(event) {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  send("read", event.dataTransfer.files[0]);
}

export function Source() {
  const [box, picker] = [useRef(), useRef()];
  const { file, index } = store.kept;
  const options = useMemo(
    () => files.get(file)?.map((record, at) => option(at, recordTitle(record, at))),
    [file],
  );
  function onFile({ target }) {
    if (target.files.length) send("read", target.files[0]);
    target.value = "";
  }
  const load = () => send("read", new Blob([box.current.querySelector("textarea").value]));
  return html`<div class="source" ref=${box}>
    <${Field} label="Position or games" as="textarea" rows="2" spellcheck=${false} placeholder="Moves, a FEN, or PDN" />
    <div class="actions">
      ${button("search", "Load", load)} ${button("upload", "Open a file", () => picker.current.click())}
      <input type="file" hidden ref=${picker} onChange=${onFile} />
    </div>
    ${isWaitingOn("read") && html`<p class="help busy">Reading…</p>`}
    ${
      options?.length > 1 &&
      html`<${Field} label="Game in the file" value=${index} onValue=${(at) => startAfresh(...placeIn(file, Number(at)))}>
      ${options}
    <//>`
    }
  </div>`;
}

function recordTitle({ tags, moves, error }, index) {
  const names = NAMED_IN_TITLE.map((side) => tags[side]).filter(Boolean);
  const title = names.join(" – ") || tags.Event || `${moves.length} moves`;
  return `${index + 1}. ${title.slice(0, 80)} ${tags.Result ?? ""}${error ? " (has an error)" : ""}`;
}
