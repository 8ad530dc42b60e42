// Shows the view that the address names.

import { readAddress } from "./address.js";
import { analyseView } from "./analyse.js";
import { Refusal, ask, latestOnly } from "./api.js";
import { fill, showAlert } from "./dom.js";
import { playView } from "./play.js";
import { runsView } from "./runs.js";

const VIEWS = { play: playView, analyse: analyseView, runs: runsView };
const nextVisit = latestOnly(new AbortController().signal);

async function route() {
  const signal = nextVisit();
  const { view, values } = readAddress();
  const name = Object.hasOwn(VIEWS, view) ? view : "play";
  for (const tab of document.querySelectorAll("[data-view]")) {
    tab.ariaCurrent = tab.dataset.view === name ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.textContent} · sparring`;
  }
  showAlert("");
  const catalogue = await ask("catalogue", null, signal);
  fill(document.querySelector("main"), VIEWS[name](catalogue, values, signal));
}

// Views let both of these end whatever they were doing: work that was overtaken, and a refusal.
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) showAlert(event.reason.message);
  else if (event.reason?.name !== "AbortError") return;
  event.preventDefault();
});
addEventListener("hashchange", route);
route();
