// The list of frames, and the picture and the draws of the chosen one.

const framesByNumber = new Map(data.frames.map((frame) => [frame.number, frame]));
const hasFramePictures = data.frames.some((frame) => frame.sheet !== null);
const frameList = new LinkList("frame", [...framesByNumber.keys()], (number) => {
  const { sheet, draws } = framesByNumber.get(number);
  return [hasFramePictures && thumbnail(sheet), el("span.words", el("b", `frame ${number}`), " ", el("small", counted(draws, "draw")))];
});

function showFrame(number = frameList.current) {
  const frame = framesByNumber.get(number);
  if (!frame) return;
  frameList.choose(number);
  const findings = range(data.findings.length).filter((each) => data.findings[each][2] === number);
  const viewer = frame.sheet !== null && new Viewer("pixel");
  fill(byId("frame-detail"),
    el("h2", `Frame ${number}`),
    el("p.quiet", `${counted(frame.draws, "draw")} · ${counted(frame.uploads, "upload")}${frame.uploads ? `, ${frame.uploaded}` : ""}`),
    findings.length > 0 && el("p", "First seen here: ", joined(findings.map(findingLink))),
    viewer?.element,
    frame.draws > 0 && el("h3", "Draws"),
    frame.rows.map(drawRow),
    frame.unlisted > 0 && el("p.quiet", `Left out: the last ${counted(frame.unlisted, "draw")} of this frame.`));
  if (viewer) viewer.show(frame.sheet);
}

function drawRow([first, last, count, state]) {
  const [name, site, program, shaders, target, bindings] = data.states[state];
  const link = ([title, number]) => textureLink(number, title);
  const rows = bindings?.map((each) => data.bindings[each]).map(([uniform, unit, texture, sampler]) => [el("code", uniform), unit, link(texture), sampler]);
  const into = target && [` into ${target[0]}`, target.length > 1 && [" (", joined(target.slice(1).map(link)), ")"]];
  const remark = rows ? !rows.length && "; no textures" : "; its samplers are not known";
  return el("div.draw",
    el("div.quiet", "call ", callRun(first, last, count)),
    el("div",
      el("div", el("b", name), program && ` with ${program}`, into, remark),
      sourceLines(site),
      rows?.length > 0 && table(["Uniform", "Unit", "Texture", "Sampler (min / mag)"], rows),
      shaders.length > 0 && shaderText(shaders)));
}

/** Filled when it is opened, since a frame may repeat one program a thousand times. */
function shaderText(shaders) {
  const summary = el("summary", "Shaders");
  const details = el("details", { ontoggle: () => fill(texts, shaders.map((each) => el("pre", { tabIndex: 0 }, data.shaders[each]))) });
  const texts = el("div");
  details.append(summary, texts);
  return details;
}
