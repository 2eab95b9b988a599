// The trace's data, and the helpers that put it on the page. Strings only ever become text nodes.

const byId = (id) => document.getElementById(id);
const range = (count) => Array.from({ length: count }, (_, index) => index);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const fill = (parent, ...children) => parent.replaceChildren(...present(children));

async function inflate(base64) {
  const bytes = Uint8Array.fromBase64?.(base64) ?? Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

const data = await (await inflate(byId("data").textContent)).json();

/** `el("a.quiet", {href}, "text")`. The properties may be left out, and empty children are. */
function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  fill(element, children);
  return element;
}

function table(headings, rows) {
  const row = (tag, cells) => el("tr", cells.map((cell) => el(tag, cell)));
  return el("div.scrolls", el("table", el("thead", row("th", headings)), el("tbody", rows.map((cells) => row("td", cells)))));
}

const facts = (rows) => el("dl", rows.map(([label, ...value]) => present(value).length > 0 && [el("dt", label), el("dd", value)]));
const joined = (items) => items.map((item, index) => [index > 0 && ", ", item]);
const textureLink = (number, title = data.textures[number].title) => (number === null ? title : el("a", { href: `#texture-${number}` }, title));
const findingLink = (number) => el("a", { href: `#finding-${number}` }, data.findings[number].slice(0, 2).join(" "));

function sourceLines(site) {
  return data.sites[site].map(([place, text], index) => el("div.source", el("span.place", index ? `from ${place}` : place), el("code", text)));
}

/** For a call's words and site, or null. */
const callAt = (where) => where && [where[0], sourceLines(where[1])];
const callRun = (first, last, count) => [first, count > 1 && el("small", `×${count.toLocaleString("en")}, to ${last}`)];
const matches = (text, query) => query.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));
