// The page's state. Views draw it and ask the server about it, and it changes only through the functions here.
//
// A change that would lose something, such as a new game, is a `push`, so that Back restores it. Any other
// is an `amend`.

import { address, readAddress } from "./address.js";

// Browsers refuse a page that rewrites its address about 100 times in 10 seconds, as a held key would.
const [MOST_WRITES, WINDOW_MILLISECONDS, LATE_MILLISECONDS] = [50, 10_000, 250];

export const store = {
  ...readAddress(location.hash),
  /** What goes with this entry of the history but is not in its address, such as a recorded game's tags. */
  kept: history.state ?? {},
  /** What the user has done and the page has not yet acted on, oldest first. See inputs.js. */
  inputs: [],
  /** `{message, offer}`, where `offer` may be `{label, accept}`. */
  alert: null,
  /** Raised to ask again whatever the server failed to answer. */
  attempt: 0,
};

let onChange = () => {};
let [recentWrites, lateWrite] = [0, null];

export function watchStore(listener) {
  onChange = listener;
}

export function update(changes) {
  Object.assign(store, changes);
  onChange();
}

export const tryAgain = () => update({ attempt: store.attempt + 1 });

export function amend(changes) {
  arrive(address(store.view, { ...store.values, ...changes }), store.kept);
  if (recentWrites < MOST_WRITES) write("replaceState");
  else lateWrite ??= setTimeout(write, LATE_MILLISECONDS, "replaceState");
}

export const push = (changes, kept = store.kept) =>
  goTo(address(store.view, { ...store.values, ...changes }), kept);

/** Like `push`, for a change after which the inputs that still wait would make no sense. */
export function startAfresh(changes, kept = {}) {
  update({ inputs: [], alert: null });
  push(changes, kept);
}

/** Where a view was left. It outlasts a reload. */
export const placeOf = (view) => recall(view) ?? { hash: `#${view}`, kept: {} };

export function openView(view) {
  const { hash, kept } = placeOf(view);
  update({ inputs: [], alert: null });
  goTo(hash, kept);
}

export const recall = (name) => JSON.parse(sessionStorage.getItem(name));

export function save(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(name); // It is larger than the browser keeps.
  }
}

const here = () => address(store.view, store.values);

function goTo(hash, kept) {
  if (lateWrite) write("replaceState");
  const before = JSON.stringify([here(), store.kept]);
  arrive(hash, kept);
  if (JSON.stringify([here(), store.kept]) !== before) write("pushState");
}

function arrive(hash, kept) {
  update({ ...readAddress(hash), kept });
  save(store.view, { hash, kept });
}

function write(how) {
  clearTimeout(lateWrite);
  lateWrite = null;
  history[how](store.kept, "", here());
  recentWrites += 1;
  setTimeout(() => (recentWrites -= 1), WINDOW_MILLISECONDS);
}

// Back, Forward, a link, or an address typed in.
addEventListener("popstate", () => {
  clearTimeout(lateWrite);
  lateWrite = null;
  update({ inputs: [], alert: null });
  arrive(location.hash, history.state ?? {});
});
arrive(location.hash, store.kept);
