// Plotly figures. Each is drawn only once it is near the screen, so a run opens at once.

import { useLayoutEffect, useRef, useState } from "../lib/hooks.js";
import { html } from "./ui.js";

let loading;
let drawing = Promise.resolve();

/** The library is large, so only the Runs view loads it. Gives whether it is there. */
export function loadPlotly() {
  return (loading ??= new Promise((done) => {
    const onerror = () => ((loading = null), done(false));
    document.head.append(
      Object.assign(document.createElement("script"), {
        src: "plotly.js",
        onload: () => done(true),
        onerror,
      }),
    );
  }));
}

/** `figures` by id. While `view` stays the same, so do the reader's zoom and hidden curves. */
export const charts = (figures, view, isLog = false) =>
  html`<div class="charts">
    ${Object.entries(figures).map(([id, figure]) => html`<${Chart} key=${id} ...${{ id, figure, view, isLog }} />`)}
  </div>`;

function Chart({ id, figure, view, isLog }) {
  const plot = useRef();
  const [isNear, setNear] = useState(false);
  useLayoutEffect(() => {
    const element = plot.current;
    const watcher = new IntersectionObserver((entries) => setNear(entries.at(-1).isIntersecting), {
      rootMargin: "250px",
    });
    watcher.observe(element);
    return () => (watcher.disconnect(), window.Plotly?.purge(element));
  }, []);
  useLayoutEffect(() => {
    let isWanted = isNear;
    // One at a time, so that the first shows at once and the page stays alive between them.
    drawing = drawing.catch(reportError).then(async () => {
      if (!(isWanted && (await loadPlotly()) && isWanted)) return;
      const layout = layoutOf(figure, `${view} ${isLog}`, isLog && id !== "entropy_by_move");
      await Plotly.react(plot.current, figure.data, layout, { responsive: true, displayModeBar: false });
      await new Promise((done) => setTimeout(done));
    });
    return () => (isWanted = false);
  }, [figure, isLog, isNear]);
  return html`<figure class="card" data-chart=${id}>
    <h2>${figure.layout.title.text}</h2>
    <p class="help">${figure.layout.meta.about}</p>
    <div class="plot" ref=${plot} />
  </figure>`;
}

function layoutOf({ layout }, uirevision, isLog) {
  return {
    ...structuredClone(layout), // Plotly writes its ranges into what it is given.
    xaxis: {
      ...structuredClone(layout.xaxis),
      ...(isLog && { type: "log", minorloglabels: "complete", nticks: 5 }),
    },
    title: null,
    height: 260,
    margin: { ...layout.margin, t: 8 },
    dragmode: matchMedia("(any-pointer: coarse)").matches ? false : "zoom", // A finger's drag scrolls the page.
    uirevision,
  };
}
