// State that belongs to one subject, such as a position or a run, and so can never be shown under another.

import { useLayoutEffect, useMemo, useRef, useState } from "../lib/hooks.js";

/** Like `useState`, but it is `initial` again whenever `subject` changes. */
export function useStateFor(subject, initial) {
  const visit = useMemo(() => ({}), [subject]);
  const [held, setHeld] = useState({});
  return [held.visit === visit ? held.value : initial, (value) => setHeld({ visit, value })];
}

/** `value`, or while it is missing, the last one that `subject` had. */
export function useLast(value, subject) {
  const last = useRef({});
  if (value || last.current.subject !== subject) last.current = { value, subject };
  return last.current.value;
}

/** Whether `subject` has stayed the same for this long. */
export function useWait(subject, milliseconds) {
  const [isOver, setOver] = useStateFor(subject, false);
  useLayoutEffect(() => {
    const timer = setTimeout(setOver, milliseconds, true);
    return () => clearTimeout(timer);
  }, [subject]);
  return isOver || !milliseconds;
}
