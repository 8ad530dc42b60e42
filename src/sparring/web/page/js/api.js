// Talking to the server.

/** What the server refused, with its reason. */
export class Refusal extends Error {}

export class Silence extends Refusal {
  message = "The server does not answer. Is sparring serve still running?";
}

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
  if (!response) throw new Silence();
  if (!response.ok || !answer)
    throw new Refusal(answer?.detail ?? "The server failed. Its terminal says why.");
  return answer;
}

/** Gives a function that ends the work that it last started and gives a signal for the next. */
export function latestOnly(whole) {
  let current;
  return () => {
    current?.abort();
    current = new AbortController();
    return AbortSignal.any([whole, current.signal]);
  };
}

/** The first `count` moves of a line, as a request. */
export const upTo = (line, count = line.moves.length) => ({
  game: line.game,
  position: line.start,
  moves: line.moves.slice(0, count),
});
