// The address holds each view's state, as in #play?game=connect4&position=4453.

export function address(view, values = {}) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(values))
    for (const each of [value].flat()) if (each !== "" && each != null) query.append(name, each);
  return `#${view}?${query}`.replaceAll("%40", "@").replaceAll("%2F", "/").replaceAll("%3A", ":");
}

export function readAddress() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { view, values: new URLSearchParams(query) };
}

/** Put the state in the address, and in the view's tab, so that leaving and coming back loses nothing. */
export function remember(view, values) {
  const href = address(view, values);
  if (href !== location.hash) history.replaceState(null, "", href);
  document.querySelector(`[data-view=${view}]`).href = href;
}

// A move's name may hold a space.
export const joinMoves = (moves) => moves.map((move) => move.replace(/[% ]/g, encodeURIComponent)).join(" ");

export const splitMoves = (text) =>
  text ? text.split(" ").map((move) => move.replace(/%2[05]/g, decodeURIComponent)) : [];
