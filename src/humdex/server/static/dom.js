// Building the page. Text only ever goes in as text nodes, never as markup.

export const $ = (selector) => document.querySelector(selector);

const SVG_TAGS = new Set(["svg", "path", "use"]);
const keys = new WeakMap();

/** An element. Attributes that are functions are listeners; empty children are left out. */
export function h(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

/** One child for each item. Those of unchanged items stay as they are, and focus stays in place. */
export function showList(list, items, make) {
  const focused = list.contains(document.activeElement) && document.activeElement;
  const place = [...list.children].findIndex((child) => child.contains(focused || null));
  const old = new Map([...list.children].map((child) => [keys.get(child), child]));
  const children = items.map((item) => {
    const key = JSON.stringify(item);
    const child = old.get(key) ?? make(item);
    old.delete(key);
    keys.set(child, key);
    return child;
  });
  const staying = new Set(children);
  for (const child of [...list.children]) if (!staying.has(child)) child.remove();
  children.forEach(
    (child, at) => list.children[at] === child || list.insertBefore(child, list.children[at]),
  );
  if (!focused || focused === document.activeElement) return;
  const twin = [...list.querySelectorAll("[data-key]")].find(
    ({ dataset }) => dataset.key === focused.dataset.key,
  );
  const neighbour = (children[place] ?? children.at(-1))?.querySelector("button, a");
  (focused.isConnected ? focused : (twin ?? neighbour ?? $("main > :not([hidden]) h1"))).focus();
}

export const described = (name, ...details) =>
  h("div", {}, h("p", { class: "name" }, name), detail(...details));

export const songLink = ({ tune, title }) => h("a", { href: `#song/${tune}` }, title);

export const detail = (...parts) => h("p", { class: "detail" }, parts.filter(Boolean).join(" · "));

export function setStatus(element, text, { problem = false } = {}) {
  if (element.textContent !== text) element.textContent = text;
  element.classList.toggle("problem", problem);
}

/** The server's reasons are clauses. */
export function sentence(text, { capital = true } = {}) {
  const begun =
    capital && !text.startsWith("humdex") ? text[0].toUpperCase() + text.slice(1) : text;
  return /[.?!]$/.test(begun) ? begun : `${begun}.`;
}

export const fileName = (path) => path.split(/[/\\]/).at(-1);

export function onFilesChosen(button, input, take) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    if (input.files.length) take([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  });
}

export const plural = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function clock(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  const two = (number) => String(number % 60).padStart(2, "0");
  const minutes = Math.floor(whole / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(whole)}`;
}
