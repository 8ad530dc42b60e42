// The pieces that views are made of. Strings become text nodes, so a name or a tag can never turn into markup.

import htm from "../lib/htm.js";
import { useId } from "../lib/hooks.js";
import { h } from "../lib/preact.js";

export const html = htm.bind(h);

/** `classes("square", {dark: true, last: false})` is "square dark". */
export const classes = (always, optional) =>
  [always, ...Object.keys(optional).filter((name) => optional[name])].join(" ").trim();

export const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

const ICONS = {
  undo: "M9 14 4 9l5-5M4 9h10a6 6 0 0 1 0 12h-3",
  hint: "M9 18h6M10 21h4M12 3a6 6 0 0 0-4 10.5c.7.7 1 1.3 1 1.5h6c0-.2.3-.8 1-1.5A6 6 0 0 0 12 3z",
  plus: "M12 5v14M5 12h14",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  upload: "M12 16V5M7 9l5-5 5 5M5 20h14",
  flip: "M8 20V5M4 9l4-4 4 4M16 4v15M12 15l4 4 4-4",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM20 20l-4-4",
  play: "M8 5v14l11-7z",
  first: "M6 6v12M18 6l-6 6 6 6",
  back: "M15 6l-6 6 6 6",
  on: "M9 6l6 6-6 6",
  last: "M18 6v12M6 6l6 6-6 6",
  crown: "M4 18 3 7l5 4 4-6 4 6 5-4-1 11z",
  theme: "M12 4a8 8 0 1 0 0 16 8 8 0 0 0 0-16v16M14 5v14M16 6v12M18 8v8",
};

export const icon = (name) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;

export const button = (picture, label, onClick, attributes = {}) =>
  html`<button type="button" onClick=${() => onClick()} ...${attributes}>${picture && icon(picture)}${label}</button>`;

export const iconButton = (picture, label, onClick, attributes = {}) =>
  button(picture, "", onClick, { "aria-label": label, title: label, ...attributes });

export const linkButton = (label, onClick) => button(null, label, onClick, { class: "link" });

/** A row of buttons, of which one is pressed. `labels` are by value. */
export const choice = (name, labels, value, onChange) =>
  html`<div class="choice" role="group" aria-label=${name}>
    ${Object.entries(labels).map(([each, label]) =>
      button(null, label, () => onChange(each), { key: each, "aria-pressed": each === value }),
    )}
  </div>`;

export const option = (value, label) => html`<option key=${value} value=${value}>${label}</option>`;

export const stat = (label, value, title) =>
  html`<div class="stat" title=${title}><span>${label}</span><strong>${value}</strong></div>`;

/** A labelled control, which is a menu unless `as` names another element. `beside` follows it. */
export function Field({ label, as = "select", kind = "", beside, onValue, ...attributes }) {
  const id = useId();
  const onChange = onValue && ((event) => onValue(event.target.value));
  return html`<div class="field ${kind}">
    <label for=${id}>${label}</label>
    <${as} id=${id} onChange=${onChange} ...${attributes} />
    ${beside}
  </div>`;
}
