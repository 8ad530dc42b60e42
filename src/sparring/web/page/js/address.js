// The address holds each view's state, as in #play?game=connect4&position=4453.

const VIEWS = ["play", "analyse", "runs"];

export function address(view, values = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values))
    for (const each of [value].flat()) if (each !== "" && each != null) query.append(name, each);
  return `#${view}?${query}`.replaceAll("%40", "@").replaceAll("%2F", "/").replaceAll("%3A", ":");
}

/** Every value is a string, but for `run`, which is a list. */
export function readAddress(hash) {
  const [, view, text] = hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const query = new URLSearchParams(text);
  const values = { ...Object.fromEntries(query), run: query.getAll("run") };
  return { view: VIEWS.includes(view) ? view : "play", values };
}

// A move's name may hold a space.
export const joinMoves = (moves) => moves.map((move) => move.replace(/[% ]/g, encodeURIComponent)).join(" ");

export const splitMoves = (text = "") =>
  text
    .split(" ")
    .filter(Boolean)
    .map((move) => move.replace(/%2[05]/g, decodeURIComponent));
