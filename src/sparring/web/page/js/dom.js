// Building elements. Strings become text nodes, so a name or a tag can never turn into markup.

function build(element, classes, attributes, children) {
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** `el("p.note", {title: "..."}, "text", child)` */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElement(tag || "div"), classes, attributes, children);
}

export function svg(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, attributes, children);
}

/** Replace an element's children. Arrays are flattened, and false, null and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** Like `fill`, for lists whose controls have a `data-key`: the one in focus stays so. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, children);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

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
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const button = (picture, label, onclick, attributes = {}) =>
  el("button", { type: "button", onclick, ...attributes }, picture && icon(picture), label);

export const iconButton = (picture, label, onclick) =>
  button(picture, "", onclick, { "aria-label": label, title: label });

let fields = 0;

export function field(label, control, ...rest) {
  control.id = `field-${++fields}`;
  return el(".field", {}, el("label", { for: control.id }, label), control, rest);
}

export const option = (value, label) => el("option", { value }, label);

export const card = (title, ...children) => el("section.card", {}, title && el("h2", {}, title), children);

export const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

/** Single keys, such as `{u: undo}`, for as long as `signal` lasts. Typing in a field triggers none. */
export function shortcuts(signal, actions) {
  const onKey = (event) => {
    const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    if (isTaken || event.target.matches("input:not([type=checkbox], [type=file]), textarea, select")) return;
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key](event);
  };
  addEventListener("keydown", onKey, { signal });
}

export function showAlert(message) {
  const box = document.getElementById("alert");
  box.hidden = !message;
  fill(box, message && [el("span", {}, message), button(null, "Dismiss", () => showAlert(""))]);
}
