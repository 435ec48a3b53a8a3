// Building elements, asking the server, and writing figures. Text only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);
export const COLOURS = ["Black", "White"]; // of players 0 and 1, in the game on show

export function setSides(sides) {
  COLOURS.splice(0, 2, ...sides);
  for (const node of document.querySelectorAll("[data-side]")) node.textContent = sides[node.dataset.side];
}

/** The server names player 0's chances after that side. */
export const firstChances = (facts) => facts[COLOURS[0].toLowerCase()];

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Rebuild a part only if what it shows has changed, so that focus and selections survive. */
export function refill(node, facts, build) {
  const shown = JSON.stringify(facts);
  if (node.shown !== shown) node.replaceChildren(...build());
  node.shown = shown;
}

/** The same for a list: a row that has not changed is never moved or rebuilt. */
export function refillRows(node, items, build) {
  const keys = items.map((item) => JSON.stringify(item));
  for (const row of [...node.children]) if (!keys.includes(row.shown)) row.remove();
  items.forEach((item, place) => {
    const row = node.children[place];
    if (row?.shown !== keys[place]) node.insertBefore(Object.assign(build(item), { shown: keys[place] }), row ?? null);
  });
  while (node.children.length > items.length) node.lastChild.remove();
}

/** GET, or POST a file or JSON. Throws an error that is fit to show, and has a `status` if one came. */
export async function request(path, body, signal) {
  const isFile = body instanceof Blob;
  const options = body && {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, { ...options, signal }).catch(() => {
    throw new Error("Kosumi does not answer. Is its command still running?");
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  const { status } = response;
  const detail = status === 413 ? "That is too large. A file may have 8 MB, and one game 1 MB." : answer.detail;
  throw Object.assign(new Error(detail ?? `The server answered with status ${status}.`), { status });
}

export const ask = async (path, body) => (await request(path, body)).json();

const PATIENCE_MS = 15000;

/** GET what should come at once, and give up on a server that hangs. */
export const look = async (path) => (await request(path, undefined, AbortSignal.timeout(PATIENCE_MS))).json();

/** What a reload keeps or, in `localStorage`, what outlasts the tab. A full store only means that it does not. */
export const recall = (key, store = sessionStorage) => JSON.parse(store.getItem(key));
export function keep(key, value, store = sessionStorage) {
  try {
    store.setItem(key, JSON.stringify(value));
  } catch {
    store.removeItem(key);
  }
}

/** A button that is switched off in this way keeps the focus, which a disabled one would lose. */
export const enable = (id, isOn) => $(id).setAttribute("aria-disabled", !isOn);
export function onPress(id, act) {
  $(id).onclick = () => $(id).getAttribute("aria-disabled") === "true" || act();
}

export const saveAs = (file, name) => html("a", { href: URL.createObjectURL(file), download: name }).click();

export function notify(error) {
  $("notice").hidden = !error;
  $("notice").textContent = error?.message ?? "";
}

export const whole = (value) => (Math.round(value) || 0).toLocaleString("en");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

export function duration(seconds) {
  const units = [["d", 86400, Infinity], ["h", 3600, 24], ["m", 60, 60], ["s", 1, 60]];
  const parts = units.map(([unit, length, most]) => [Math.floor(Math.round(seconds) / length) % most, unit]);
  const first = parts.findIndex(([count]) => count);
  return first < 0 ? "0" : parts.slice(first, first + 2).filter(([count]) => count).map((part) => part.join("")).join(" ");
}
