// What the user does to a game. Inputs wait in one queue, so none is dropped or overtaken while the server answers.

import { useLayoutEffect, useRef } from "../lib/hooks.js";
import { attempt } from "./api.js";
import { store, update } from "./store.js";

const QUEUED_KEYS = new Map([
  ...[..."123456789"].map((digit) => [digit, ["digit", digit]]),
  ["Home", ["step", -Infinity]],
  ["ArrowLeft", ["step", -1]],
  ["ArrowRight", ["step", 1]],
  ["End", ["step", Infinity]],
  ["u", ["undo"]],
  ["h", ["hint"]],
  ["b", ["blunder", 1]],
  ["B", ["blunder", -1]],
]);

const IGNORED = { when: true, act: () => null };

export const send = (name, argument) => update({ inputs: [...store.inputs, { name, argument }] });

export const isWaitingOn = (...names) => store.inputs.some(({ name }) => names.includes(name));

/**
 * Act on the oldest input. `handlers[name]` is `{when, act}`: once `when` holds, `act(argument, signal)` may
 * ask the server, and gives a function that makes its change. If it fails, nothing has changed.
 *
 * `isStuck` says that `when` will not come to hold, so that such inputs are dropped.
 */
export function useInputs(handlers, isStuck) {
  const {
    values,
    inputs: [input],
  } = store;
  const { when, act } = handlers[input?.name] ?? IGNORED;
  useLayoutEffect(() => {
    if (!input || !(when || isStuck)) return;
    if (!when) return update({ inputs: store.inputs.slice(1) });
    return attempt(
      (signal) => act(input.argument, signal),
      ({ answer: change, error }) => {
        if (store.inputs[0] !== input || store.values !== values) return; // The next drawing starts it again.
        if (error) return update({ inputs: [], alert: { message: error } });
        update({ inputs: store.inputs.slice(1), alert: null });
        change?.();
      },
    );
  }, [input, values, Boolean(when), Boolean(isStuck)]);
}

/** Keys that act at once, such as `{n: newGame}`. */
export function useKeys(actions) {
  const latest = useRef();
  latest.current = actions;
  useLayoutEffect(() => {
    const onKey = (event) =>
      Object.hasOwn(latest.current, event.key) && take(event) && latest.current[event.key]();
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}

/** Whether a key is meant for the game. A text box keeps its keys, a slider its arrows, and a menu none of these. */
function take(event) {
  const { target, key } = event;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return false;
  if (target.matches("input:not([type]), textarea")) return false;
  if (target.matches("[type=range]") && key.length > 1) return false;
  if (target.matches("select, [type=range]")) target.blur();
  event.preventDefault();
  return true;
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target.matches("input, textarea")) event.target.blur();
  else if (store.view !== "runs" && QUEUED_KEYS.has(event.key) && take(event))
    send(...QUEUED_KEYS.get(event.key));
});
