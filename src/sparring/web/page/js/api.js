// Talking to the server.

import { useLayoutEffect } from "../lib/hooks.js";
import { useStateFor } from "./hooks.js";
import { store } from "./store.js";

/** What the server refused, with its reason. */
export class Refusal extends Error {}

/** GET with no body; otherwise POST, a Blob as it is and anything else as JSON. */
export async function ask(path, body, signal) {
  const isJson = body && !(body instanceof Blob);
  const request = {
    method: body ? "POST" : "GET",
    headers: isJson ? { "Content-Type": "application/json" } : {},
    body: isJson ? JSON.stringify(body) : body,
    signal,
  };
  const response = await fetch(`api/${path}`, request).catch(() => null);
  const answer = await response?.json().catch(() => null);
  signal?.throwIfAborted();
  if (!response) throw new Refusal("The server does not answer. Is sparring serve still running?");
  if (!response.ok || !answer)
    throw new Refusal(answer?.detail ?? "The server failed. Its terminal says why.");
  return answer;
}

/** Start `work(signal)`, and hand `{answer}` or `{error}` to `settle`. Gives the function that calls it off. */
export function attempt(work, settle) {
  const controller = new AbortController();
  const { signal } = controller;
  (async () => work(signal))().then(
    (answer) => signal.aborted || settle({ answer }),
    (error) => {
      if (signal.aborted) return;
      settle({ error: error.message });
      if (!(error instanceof Refusal)) throw error;
    },
  );
  return () => controller.abort();
}

/**
 * `{answer}` or `{error}` for this very question, and `{}` until then or if `path` is missing. A question that
 * is no longer asked is called off, which stops its search on the server.
 *
 * A new `version` asks again once the last answer is in, and that one stands meanwhile.
 */
export function useAnswer(path, body, version) {
  const question = path ? JSON.stringify([path, body]) : null;
  const [last, setLast] = useStateFor(question, null);
  const isRetried = Boolean(last?.error) && last.attempt !== store.attempt;
  const isDue = Boolean(question) && (!last || last.version !== version || isRetried);
  useLayoutEffect(() => {
    if (!isDue) return;
    const settle = (result) => setLast({ ...result, version, attempt: store.attempt });
    return attempt((signal) => ask(path, body, signal), settle);
  }, [question, last, isDue]);
  return !last || isRetried ? {} : last;
}
