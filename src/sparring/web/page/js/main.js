// Shows the view that the address names.

import { useLayoutEffect, useReducer } from "../lib/hooks.js";
import { render } from "../lib/preact.js";
import { Analyse } from "./analyse.js";
import { useAnswer } from "./api.js";
import { useLast } from "./hooks.js";
import { Play } from "./play.js";
import { Runs } from "./runs.js";
import { openView, placeOf, store, tryAgain, update, watchStore } from "./store.js";
import { button, html, iconButton } from "./ui.js";

const POLL_MILLISECONDS = 1000;
const VIEWS = { play: ["Play", Play], analyse: ["Analyse", Analyse], runs: ["Runs", Runs] };

function App() {
  const [, redraw] = useReducer((count) => count + 1, 0);
  watchStore(redraw);
  const { catalogue, error } = useCatalogue();
  const [title, View] = VIEWS[store.view];
  useLayoutEffect(() => void (document.title = `${title} · sparring`), [title]);
  return html`
    <header class="top">
      <span class="brand"><img src="icon.svg" alt="" width="28" height="28" /><span>sparring</span></span>
      <nav aria-label="Views">${Object.entries(VIEWS).map(([view, [label]]) => tab(view, label))}</nav>
      ${iconButton("theme", "Switch between light and dark", switchTheme, { class: "quiet" })}
    </header>
    ${alertBox(error ? { message: error, isLasting: true } : store.alert)}
    <main>
      ${catalogue ? html`<${View} catalogue=${catalogue} />` : html`<p class="help busy">Loading…</p>`}
    </main>
  `;
}

/** The games, runs and agents. They are read again for each view, and each second in Runs or while that fails. */
function useCatalogue() {
  const [round, nextRound] = useReducer((count) => count + 1, 0);
  const asked = useAnswer("catalogue", null, `${store.view} ${round}`);
  const isPolled = store.view === "runs" || Boolean(asked.error);
  useLayoutEffect(() => {
    if (!isPolled) return;
    const timer = setInterval(() => document.hidden || nextRound(), POLL_MILLISECONDS);
    return () => clearInterval(timer);
  }, [isPolled]);
  // Once the server is back, so is all that failed with it.
  useLayoutEffect(() => (asked.error ? tryAgain : undefined), [Boolean(asked.error)]);
  return { catalogue: useLast(asked.answer), error: asked.error };
}

function tab(view, label) {
  const onClick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openView(view);
  };
  const current = view === store.view ? "page" : null;
  return html`<a href=${placeOf(view).hash} data-view=${view} aria-current=${current} onClick=${onClick}>${label}</a>`;
}

function alertBox(alert) {
  if (!alert) return null;
  return html`<div id="alert" role="alert">
    <span>${alert.message}</span>
    ${alert.offer && button(null, alert.offer.label, alert.offer.accept)}
    ${!alert.isLasting && button(null, "Dismiss", () => update({ alert: null }))}
  </div>`;
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (style.colorScheme = isDark ? "light" : "dark"));
}

render(html`<${App} />`, document.getElementById("app"));
