// The trace's data, and the helpers that put it on the page. Strings only ever become text nodes.

const byId = (id) => document.getElementById(id);
const range = (count) => Array.from({ length: count }, (_, index) => index);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);
const fill = (parent, ...children) => parent.replaceChildren(...present(children));

async function inflate(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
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

/** A list of links is one stop for the Tab key, and the arrow keys move through it. */
function steerByArrows(list) {
  list.addEventListener("keydown", (event) => {
    const links = [...list.querySelectorAll("a:not([hidden])")];
    const at = links.indexOf(document.activeElement);
    const next = links[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: links.length - 1 }[event.key]];
    if (!next) return;
    event.preventDefault();
    next.focus();
    location.replace(next.hash);
  });
}

function markCurrent(list, link) {
  for (const other of list.querySelectorAll("[aria-current]")) Object.assign(other, { ariaCurrent: null, tabIndex: -1 });
  Object.assign(link, { ariaCurrent: "true", tabIndex: 0 });
  const hiddenAbove = link.offsetTop < list.scrollTop;
  if (hiddenAbove || link.offsetTop + link.offsetHeight > list.scrollTop + list.clientHeight) {
    list.scrollTop = link.offsetTop - (hiddenAbove ? 0 : list.clientHeight - link.offsetHeight);
  }
}
