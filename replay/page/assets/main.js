// The address says what is shown: #textures, #texture-3, #finding-0, #frame-12.

const SHOW = { findings: showFinding, textures: showTexture, frames: showFrame };

function route() {
  const [, word, number] = location.hash.match(/^#([a-z]+)(?:-(\d+))?$/) ?? [];
  const sections = [...document.querySelectorAll("main > section")];
  const chosen = sections.find((section) => section.id === (number ? `${word}s` : word)) ?? sections[0];
  const isArrival = chosen.hidden;
  for (const section of sections) section.hidden = section !== chosen;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${chosen.id}` ? "page" : null;
  if (isArrival || !number) scrollTo(0, 0);
  SHOW[chosen.id]?.(number && +number);
  const detail = chosen.querySelector(".detail");
  if (detail?.getBoundingClientRect().top < 0) detail.scrollIntoView();
  // A link that led here may have been hidden or replaced, and the keyboard needs somewhere to go on from.
  if (number && !(chosen.contains(document.activeElement) && document.activeElement !== chosen)) {
    chosen.querySelector(".list [aria-current]")?.focus({ preventScroll: true });
  }
}

byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
};
addEventListener("hashchange", route);
route();
document.body.dataset.ready = "true";
