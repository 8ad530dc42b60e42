// A grid of Plotly figures. Each is drawn only once it is near the screen, so a run opens at once.

import { el, fill, pause } from "./dom.js";

let loading;

/** The library is large, so only the Runs view loads it. */
export function loadPlotly() {
  return (loading ??= new Promise((onload, onerror) =>
    document.head.append(el("script", { src: "plotly.js", onload, onerror })),
  ));
}

export class Charts {
  element = el(".charts");
  #boxes = new Map();
  #due = new Map(); // For each plot, the figure that it has yet to show.
  #near = new Set();
  #isDrawing = false;
  #watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) this.#near[isIntersecting ? "add" : "delete"](target);
      this.#draw();
    },
    { rootMargin: "250px" },
  );

  constructor(signal) {
    signal.addEventListener("abort", () => this.show({}));
  }

  /** `figures` by id. While `subject` stays the same, so do the reader's zoom and hidden curves. */
  show(figures, subject) {
    this.subject = subject;
    for (const [id, { plot }] of this.#boxes) {
      if (id in figures) continue;
      this.#watcher.unobserve(plot);
      for (const each of [this.#due, this.#near]) each.delete(plot);
      this.#boxes.delete(id);
      window.Plotly?.purge(plot);
    }
    const boxes = Object.entries(figures).map(([id, { data, layout }]) => {
      const { box, plot } = this.#boxes.get(id) ?? this.#add(id, layout);
      const margin = { ...layout.margin, t: 8 };
      this.#due.set(plot, {
        data,
        layout: { ...layout, title: null, height: plot.clientHeight || 260, margin, uirevision: subject },
      });
      return box;
    });
    if (
      boxes.length !== this.element.children.length ||
      boxes.some((box, at) => box !== this.element.children[at])
    )
      fill(this.element, boxes);
    this.#draw();
  }

  #add(id, layout) {
    const plot = el(".plot");
    const box = el(
      "figure.card",
      { "data-chart": id },
      el("h2", {}, layout.title.text),
      el("p.help", {}, layout.meta.about),
      plot,
    );
    this.#boxes.set(id, { box, plot });
    this.#watcher.observe(plot);
    return { box, plot };
  }

  /** One at a time, so that the first shows at once and the page stays alive between them. */
  async #draw() {
    if (this.#isDrawing || !this.#due.size) return;
    this.#isDrawing = true;
    try {
      await loadPlotly();
      for (let plot; (plot = [...this.#due.keys()].find((each) => this.#near.has(each))); await pause(0)) {
        const figure = this.#due.get(plot);
        this.#due.delete(plot);
        await Plotly.react(plot, { ...figure, config: { responsive: true, displayModeBar: false } });
      }
    } finally {
      this.#isDrawing = false;
    }
  }
}
