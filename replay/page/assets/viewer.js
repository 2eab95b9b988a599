// One slice of a sheet, with zoom, channels, exposure, and the value under the pointer or the arrow keys.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const ZOOM_KEYS = { "+": 2, "=": 2, "-": 0.5, 0: 0 };
const HINT = "Point at the picture to read a value. With the keyboard: arrows move, Shift moves by 10, + and - zoom.";

/** The control is named apart from its label, whose text would include a list's options. */
const labelled = (text, control, ...more) => el("label", text, Object.assign(control, { ariaLabel: text }), more);
const button = (text, onclick, ariaLabel = null) => el("button", { type: "button", onclick, ariaLabel }, text);
const rangeText = (value) => (Number.isInteger(value) ? value : +value.toPrecision(7));
const options = (pairs) => pairs.map(([value, text]) => el("option", { value }, text));

class Viewer {
  /** `noun` is `texel` or `pixel`. */
  constructor(noun) {
    this.noun = noun;
    this.picture = el("div.picture", { onpointermove: (event) => this.point(event), onpointerdown: (event) => this.point(event) });
    this.cursor = el("div.cursor");
    this.stage = el("div.stage", { tabIndex: 0, role: "application", ariaLabel: `Picture. The arrow keys read each ${noun}.`, onkeydown: (event) => this.press(event) });
    this.readout = el("div.readout", { role: "status" });
    this.remarks = el("p.quiet");
    this.buildControls();
    this.element = el("div.viewer", this.toolbars, this.stage, this.readout, this.remarks);
  }

  buildControls() {
    const oninput = () => this.paint();
    this.mode = el("select", { onchange: () => this.setRange(false) });
    this.exposure = el("input", { type: "range", min: -10, max: 10, step: 0.5, value: 0, oninput });
    [this.black, this.white] = range(2).map(() => el("input", { type: "number", step: "any", oninput }));
    this.topFirst = el("input", { type: "checkbox", oninput });
    [this.stops, this.zoomText] = [el("output"), el("output")];
    const zoom = [button("−", () => this.zoomBy(0.5), "Zoom out"), button("+", () => this.zoomBy(2), "Zoom in"), button("Fit", () => this.zoomBy(0))];
    this.toolbars = [
      el("div.toolbar", labelled("Channels", this.mode), zoom, this.zoomText, el("label", this.topFirst, "Row 0 on top")),
      el("div.toolbar", labelled("Exposure", this.exposure, this.stops), labelled("Black", this.black), labelled("White", this.white), button("Stretch", () => this.setRange(true))),
    ];
  }

  /** In place of a picture. */
  say(words) {
    this.wanted = this.sheet = null;
    fill(this.stage, el("p.quiet", words));
    fill(this.readout);
    fill(this.remarks);
    this.element.ariaBusy = "false";
  }

  async show(number, slice = 0) {
    const wanted = (this.wanted = { number });
    const step = data.sheets[number].steps[0];
    if (slice % step) return this.say(`To keep the page small, it has one slice in ${step}, and not this one.`);
    this.element.ariaBusy = "true";
    const sheet = this.sheet && this.number === number ? this.sheet : await Sheet.open(number);
    if (wanted !== this.wanted) return;
    if (sheet !== this.sheet) this.adopt(sheet, number);
    this.z = slice / step;
    this.paint();
    this.element.ariaBusy = "false";
  }

  adopt(sheet, number) {
    Object.assign(this, { sheet, number, place: null });
    const [kind, hasValues] = [sheet.channels + sheet.kind, sheet.hasValues];
    // The levels and faces of a texture keep the look that the user chose.
    if (hasValues && kind !== this.kind) {
      const look = sheet.firstLook();
      fill(this.mode, options(sheet.modes.map((mode) => [mode, mode])));
      [this.kind, this.mode.value, this.black.value, this.white.value] = [kind, look.mode, ...[look.black, look.white].map(rangeText)];
    }
    for (const toolbar of this.toolbars) toolbar.hidden = !hasValues;
    fill(this.stage, this.picture);
    fill(this.remarks, sheet.remarks().join(" "));
    this.zoomBy(0);
  }

  setRange(tight) {
    if (this.sheet) [this.black.value, this.white.value] = this.sheet.blackAndWhite(this.mode.value, tight).map(rangeText);
    this.paint();
  }

  paint() {
    const [black, white, exposure] = [this.black, this.white, this.exposure].map((input) => +input.value);
    this.stops.value = exposure > 0 ? `+${exposure}` : exposure;
    if (!this.sheet) return;
    const mode = this.sheet.modes.includes(this.mode.value) ? this.mode.value : this.sheet.modes[0];
    this.sheet.paint(this.picture, this.z, { mode, black, white, exposure, topFirst: this.topFirst.checked });
    this.read();
  }

  /** 0 fits the picture to the stage. The middle of the view stays where it is. */
  zoomBy(factor) {
    if (!this.sheet) return;
    const [stage, [, rows, columns]] = [this.stage, this.sheet.shape];
    const fitting = Math.min((stage.offsetWidth - 24) / columns, (stage.offsetHeight - 24) / rows);
    const middle = [(stage.scrollLeft + stage.clientWidth / 2) / stage.scrollWidth, (stage.scrollTop + stage.clientHeight / 2) / stage.scrollHeight];
    const stepped = Math.min(Math.max(this.zoom * factor, Math.min(fitting, 1) / 2), Math.max(fitting, 64));
    this.zoom = factor ? stepped : fitting > 4 ? Math.floor(fitting) : fitting;
    sizePicture(this.picture, columns, rows, this.zoom);
    this.zoomText.value = `${Math.round(100 * this.zoom).toLocaleString("en")}%`;
    stage.scrollTo(middle[0] * stage.scrollWidth - stage.clientWidth / 2, middle[1] * stage.scrollHeight - stage.clientHeight / 2);
  }

  point(event) {
    const [box, [, rows, columns]] = [this.picture.getBoundingClientRect(), this.sheet.kept];
    const down = Math.floor(((event.clientY - box.top) / box.height) * rows);
    this.moveTo(Math.floor(((event.clientX - box.left) / box.width) * columns), this.topFirst.checked ? down : rows - 1 - down);
  }

  press(event) {
    if (!this.sheet || event.ctrlKey || event.metaKey || event.altKey || !(event.key in ARROWS || event.key in ZOOM_KEYS)) return;
    event.preventDefault();
    if (event.key in ZOOM_KEYS) return this.zoomBy(ZOOM_KEYS[event.key]);
    const [right, up] = ARROWS[event.key].map((step) => step * (event.shiftKey ? 10 : 1));
    if (this.place) this.moveTo(this.place.x + right, this.place.y + (this.topFirst.checked ? -up : up));
    else this.moveTo(0, 0);
    this.cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  moveTo(x, y) {
    const [, rows, columns] = this.sheet.kept;
    this.place = { x: Math.min(Math.max(x, 0), columns - 1), y: Math.min(Math.max(y, 0), rows - 1) };
    this.read();
  }

  read() {
    if (!this.place) return fill(this.readout, el("span.quiet", HINT));
    const [{ x, y }, { steps, kept: [, rows, columns] }] = [this.place, this.sheet];
    const [value, note] = this.sheet.describe(this.z, y, x);
    fill(this.readout, el("div", `${this.noun} (${x * steps[2]}, ${y * steps[1]}): `, el("b", value)), el("div.quiet", note));
    const top = this.topFirst.checked ? y : rows - 1 - y;
    const percent = (part, whole) => `${(100 * part) / whole}%`;
    Object.assign(this.cursor.style, { left: percent(x, columns), top: percent(top, rows), width: percent(1, columns), height: percent(1, rows) });
    this.picture.append(this.cursor);
  }
}
