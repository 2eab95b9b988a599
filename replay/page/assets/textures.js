// The list of textures, and all about the chosen one.

const MOMENTS = { alive: "at the end of the trace", deleted: "when it was deleted", "ended with its context": "when its context ended" };
const textureList = new LinkList("texture", range(data.textures.length), textureRow);

function textureLines(texture) {
  const image = texture.images[texture.base];
  const notes = [texture.memory, texture.origin !== null && "view", texture.fate === "deleted" && "deleted", data.contexts > 1 && `context ${texture.context}`];
  return [notes, [texture.target, image?.size, image?.format]].map((parts) => present(parts).join(" · "));
}

function textureRow(number) {
  const texture = data.textures[number];
  const [notes, summary] = textureLines(texture);
  return [
    thumbnail(texture.images[texture.base]?.sheet ?? null),
    el("span.words", { title: texture.title }, el("span", el("b", texture.title), " ", el("small", notes)), " ", el("small", summary.replace(/GL_(TEXTURE_)?/g, ""))),
    texture.findings.length > 0 && el("span.badge.error", { title: "Findings" }, texture.findings.length),
  ];
}

byId("texture-order").onchange = byId("texture-filter").oninput = () => {
  const { textures } = data;
  const [query, isBySize] = [byId("texture-filter").value, byId("texture-order").value === "Largest"];
  const shown = range(textures.length).filter((number) => matches([textures[number].title, ...textureLines(textures[number])].join(" "), query));
  textureList.show(isBySize ? shown.sort((a, b) => (textures[b].bytes ?? 0) - (textures[a].bytes ?? 0)) : shown);
};

function showTexture(number = textureList.current) {
  const texture = data.textures[number];
  if (!texture) return;
  textureList.choose(number);
  const chooser = texture.images.length > 0 && new ImageChooser(texture);
  fill(byId("texture-detail"),
    el("h2", texture.title),
    el("p.quiet", textureSummary(texture)),
    !texture.known && el("p.banner", "Something that gltrace cannot follow changed this texture, so its images may no longer be these."),
    texture.findings.length > 0 && el("p", "Findings: ", joined(texture.findings.map(findingLink))),
    chooser ? chooser.element : el("p.empty", "It has no images."),
    textureFacts(texture, number),
    textureTables(texture));
  if (chooser) chooser.update();
}

function textureSummary(texture) {
  const image = texture.images[texture.base];
  const levels = new Set(texture.images.map((each) => each.level)).size;
  const parts = [texture.target, image && [image.format, image.size, counted(levels, "level"), texture.immutable && "immutable"], texture.memory];
  return `${present(parts).join(" · ")}. Shown as it was ${MOMENTS[texture.fate]}.`;
}

function textureFacts(texture, number) {
  const views = range(data.textures.length).filter((other) => data.textures[other].origin === number);
  return facts([
    ["View of", texture.origin !== null && [textureLink(texture.origin), ", whose memory it shares"]],
    ["Views", joined(views.map((view) => textureLink(view)))],
    ["Created", callAt(texture.created)],
    ["Deleted", callAt(texture.ended)],
  ]);
}

function textureTables(texture) {
  const brief = (where) => present([where[0], data.sites[where[1]][0]?.[0]]).join(", ");
  const name = (image) => present([image.level, texture.faces > 1 && data.faceNames[image.face]]).join(" ");
  const images = texture.images.map((image) => [name(image), image.size, image.format, image.defined && brief(image.defined)]);
  const parameters = texture.parameters.map(([pname, value, where]) => [pname, value, where ? brief(where) : el("span.quiet", "not set in the trace")]);
  // One line of the user's often makes a library do many calls, and is shown for the first.
  const userLine = (row) => data.sites[texture.history[row]?.[5]]?.[1]?.[0];
  const history = texture.history.map(([first, last, count, what, text, site, restored, failed], row) => [
    callRun(first, last, count),
    [el(failed ? "span.fault" : "span", what), restored && el("small", "by untraced code")],
    [el("code", text), sourceLines(site).slice(0, userLine(row) === userLine(row - 1) ? 1 : 2)],
  ]);
  return [
    parameters.length > 0 && [el("h3", "Parameters"), table(["Parameter", "Value", "Set at"], parameters)],
    images.length > 0 && [el("h3", "Images"), table(["Level", "Size", "Format", "Defined at"], images)],
    el("h3", "History"), table(["Call", "What", "Function and source"], history),
    texture.leftOut > 0 && el("p.quiet", `Left out: ${counted(texture.leftOut, "call")} from other lines.`),
  ];
}

/** The level, face, layer and sample that a texture's viewer shows. */
class ImageChooser {
  constructor(texture) {
    const [oninput, first] = [() => this.update(), texture.images[texture.base]];
    const levels = new Map(texture.images.toReversed().map((image) => [image.level, `${image.level}: ${image.size}`]));
    this.texture = texture;
    this.viewer = new Viewer("texel");
    this.level = el("select", { oninput }, options([...levels].reverse()));
    this.face = el("select", { oninput }, options([...data.faceNames.entries()]));
    this.sample = el("select", { oninput }, options(range(first.samples).map((sample) => [sample, sample])));
    [this.level.value, this.face.value] = [first.level, first.face];
    const slices = data.sheets[first.sheet]?.shape[0] ?? 1;
    this.layer = el("input", { type: "range", min: 0, max: slices, oninput });
    this.layer.value = texture.depthAxis === "Slice" ? slices >> 1 : 0;
    this.layerText = el("output");
    const choices = [
      labelled("Level", this.level),
      texture.cube && labelled("Face", this.face),
      labelled(texture.depthAxis, this.layer, this.layerText),
      first.samples > 1 && labelled("Sample", this.sample),
    ];
    this.element = this.viewer.element;
    this.element.prepend(el("div.toolbar", choices));
  }

  update() {
    const { texture, viewer } = this;
    const [level, face] = [+this.level.value, +this.face.value];
    const image = texture.images.find((each) => each.level === level && (texture.faces === 1 || each.face === face));
    const isCubeArray = texture.cube && texture.faces === 1;
    const [parts, part] = isCubeArray ? [6, face] : [image?.samples ?? 1, +this.sample.value];
    const sheet = data.sheets[image?.sheet];
    const layers = Math.ceil((sheet?.shape[0] ?? 1) / parts);
    Object.assign(this.layer, { max: layers - 1, step: (parts === 1 && sheet?.steps[0]) || 1 });
    this.layer.parentElement.hidden = layers === 1;
    this.layerText.value = `${this.layer.value} of 0–${layers - 1}`;
    if (sheet) viewer.show(image.sheet, +this.layer.value * parts + part);
    else viewer.say(image ? "This image has no texels." : "This face has no image at this level.");
  }
}
