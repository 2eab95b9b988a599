// Unpacks the sheets that sheets.py made, reads their texels and paints them.

const ARRAYS = {
  uint8: Uint8Array, int8: Int8Array, uint16: Uint16Array, int16: Int16Array,
  uint32: Uint32Array, int32: Int32Array, float32: Float32Array,
};
const LARGEST_CODES = { uint8: 255, int8: 127, uint16: 65535, int16: 32767, uint32: 2 ** 32 - 1, int32: 2 ** 31 - 1 };
const packedSheets = byId("texels").textContent.split("\n");

class Sheet {
  static async open(number) {
    const sheet = Object.assign(new Sheet(), data.sheets[number]);
    sheet.scale = (sheet.kind.endsWith("norm") && LARGEST_CODES[sheet.dtype]) || 1;
    if (packedSheets[number]) sheet.unpack(await (await inflate(packedSheets[number])).arrayBuffer());
    const codes = sheet.origins ?? Uint8Array.of(sheet.origin);
    sheet.presentOrigins = Object.keys(data.originNotes).map(Number).filter((origin) => codes.includes(origin));
    sheet.hasValues = sheet.presentOrigins.some((origin) => origin >= data.firstShown);
    return sheet;
  }

  unpack(buffer) {
    const Values = ARRAYS[this.dtype];
    const count = this.kept[0] * this.kept[1] * this.kept[2];
    const step = this.channels.length * Values.BYTES_PER_ELEMENT;
    const bytes = new Uint8Array(buffer, 0, count * step);
    for (let index = step; index < bytes.length; index++) bytes[index] += bytes[index - step];
    this.values = new Values(buffer, 0, count * this.channels.length);
    this.origins = this.origin === null ? new Uint8Array(buffer, bytes.length) : null;
  }

  originAt(index) { return this.origins ? this.origins[index] : this.origin; }

  isKnown(index) { return this.originAt(index) >= data.firstShown; }

  /** The ways to show it: all colours together, then each channel alone as grey. */
  get modes() {
    const together = /[DS]/.test(this.channels) ? [] : [this.channels, this.channels.replace("A", "")];
    return [...new Set([...together, ...this.channels])].filter(Boolean);
  }

  /** The least and the greatest finite number in these channels. A depth of 1 is the background, and does not count. */
  extremes(letters) {
    let [least, greatest] = [Infinity, -Infinity];
    const { values = [], channels: { length: width } } = this;
    for (const letter of letters) {
      for (let at = this.channels.indexOf(letter), index = 0; at < values.length; at += width, index++) {
        const value = values[at];
        if ((value < least || value > greatest) && Number.isFinite(value) && !(letter === "D" && value === 1) && this.isKnown(index)) {
          least = Math.min(least, value);
          greatest = Math.max(greatest, value);
        }
      }
    }
    return least > greatest ? [0, 1] : [least / this.scale, greatest / this.scale];
  }

  /** The numbers to show as black and as white. Unless `tight`, colours from 0 to 1 are left as they are. */
  blackAndWhite(mode, tight = false) {
    const isColour = !/[DS]/.test(mode) && !this.kind.endsWith("int");
    if (!tight && isColour && this.kind.endsWith("norm")) return [this.kind === "snorm" ? -1 : 0, 1];
    const [least, greatest] = this.extremes(mode.replace(/(?<=.)A/, ""));
    if (least < greatest && mode === "D") return [least, Math.min(greatest + (greatest - least) / 4, Math.max(greatest, 1))];
    if (least < greatest && tight) return [least, greatest];
    return [Math.min(least, 0), Math.max(greatest, 1)];
  }

  /** Alpha is left out where it would hide everything, or is not a fraction. */
  firstLook() {
    const hidesAll = this.channels.includes("A") && (this.kind.endsWith("int") || this.extremes("A")[1] <= 0);
    const mode = this.modes[hidesAll && this.modes.length > 1 ? 1 : 0];
    const [black, white] = this.blackAndWhite(mode);
    return { mode, black, white, exposure: 0 };
  }

  /** `z` counts kept slices. Row 0 is at the bottom, as in GL, unless the look says otherwise. */
  paint(picture, z, look) {
    if (!this.hasValues) return fill(picture, el("div.unknown"));
    const [, rows, columns] = this.kept;
    const colours = look.mode.replace(/(?<=.)A/, "");
    const [red, green, blue] = range(3).map((index) => this.channels.indexOf(colours[colours.length > 1 ? index : 0]));
    const alpha = colours === look.mode ? -1 : this.channels.indexOf("A");
    const gain = (255 * 2 ** look.exposure) / (look.white - look.black || 1) / this.scale;
    const [black, opacity] = [look.black * this.scale, 255 / this.scale];
    const image = new ImageData(columns, rows);
    const [pixels, values, width] = [image.data, this.values, this.channels.length];
    const [{ origins }, { firstShown }] = [this, data];
    let mask = null;
    for (let y = 0; y < rows; y++) {
      let out = 4 * columns * (look.topFirst ? y : rows - 1 - y);
      for (let index = (z * rows + y) * columns, end = index + columns; index < end; index++, out += 4) {
        if (origins && origins[index] < firstShown) {
          (mask ??= new Uint8ClampedArray(pixels.length))[out + 3] = 255;
          continue;
        }
        const at = index * width;
        pixels[out] = (values[at + red] - black) * gain;
        pixels[out + 1] = (values[at + green] - black) * gain;
        pixels[out + 2] = blue < 0 ? 0 : (values[at + blue] - black) * gain;
        pixels[out + 3] = alpha < 0 ? 255 : values[at + alpha] * opacity;
      }
    }
    const stripes = mask && el("div.unknown");
    if (stripes) stripes.style.maskImage = `url(${canvasOf(new ImageData(mask, columns)).toDataURL()})`;
    fill(picture, canvasOf(image), stripes);
  }

  /** `z`, `y` and `x` count kept texels. */
  describe(z, y, x) {
    const index = (z * this.kept[1] + y) * this.kept[2] + x;
    const note = data.originNotes[this.originAt(index)];
    if (!this.isKnown(index)) return ["not known", note];
    const stored = [...this.values.subarray(index * this.channels.length, (index + 1) * this.channels.length)];
    const named = stored.map((value, channel) => `${this.channels[channel]} ${this.dtype === "float32" ? floatText(value) : value}`);
    const fractions = stored.map((value) => +Math.max(value / this.scale, -1).toFixed(this.scale > 255 ? 5 : 3));
    return [named.join(", ") + (this.scale > 1 ? ` (${fractions.join(", ")})` : ""), note];
  }

  /** What a viewer should know about the sheet as a whole. */
  remarks() {
    const unknown = this.presentOrigins.filter((origin) => origin < data.firstShown);
    const [slices, ...across] = this.steps;
    return present([
      unknown.map((origin) => `Stripes mark unknown texels: ${data.originNotes[origin]}.`),
      Math.max(...across) > 1 && `To keep the page small, it has one texel of each ${across[1]}x${across[0]}.`,
      slices > 1 && `To keep the page small, it has one slice in ${slices}.`,
    ]);
  }
}

/** The fewest digits that give this float32 back. */
function floatText(value) {
  const short = range(9).map((digits) => +value.toPrecision(digits + 1)).find((each) => Math.fround(each) === value);
  return Object.is(value, -0) ? "-0" : String(short ?? value);
}

function canvasOf(image) {
  const canvas = el("canvas", { width: image.width, height: image.height });
  canvas.getContext("2d", { willReadFrequently: true }).putImageData(image, 0, 0);
  return canvas;
}

/** A picture of one row is stretched, so that it can be seen. */
function sizePicture(picture, width, height, zoom) {
  picture.style.width = `${Math.max(width * zoom, 2)}px`;
  picture.style.height = `${Math.max(height * zoom, height === 1 ? 14 : 2)}px`;
  picture.classList.toggle("reduced", zoom < 1);
}

const stillWatcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    stillWatcher.unobserve(target);
    paintStill(target);
  }
}, { rootMargin: "200px" });

/** Sizes a small picture, which is painted once it comes into view. */
function placeStill(picture, width, height, side) {
  sizePicture(picture, width, height, side / Math.max(width, height));
  if (picture.dataset.sheet) stillWatcher.observe(picture);
}

async function paintStill(picture) {
  const sheet = await Sheet.open(picture.dataset.sheet);
  const look = sheet.firstLook();
  sheet.paint(picture, sheet.kept[0] >> 1, look);
  const remarks = picture.closest("figure")?.querySelector(".remarks");
  if (!remarks) return;
  const stretched = (look.black !== 0 || look.white !== 1) && `In “${picture.ariaLabel}”, black is ${+look.black.toPrecision(4)} and white ${+look.white.toPrecision(4)}.`;
  const generated = sheet.presentOrigins.includes(data.generated) && "Generated levels are gltrace's own; the driver's may differ.";
  for (const remark of present([sheet.remarks(), stretched, generated])) {
    if (!remarks.textContent.includes(remark)) remarks.append(`${remark} `);
  }
}

function thumbnail(number) {
  if (number === null) return el("span.thumb");
  const [picture, [, rows, columns]] = [el("span.picture"), data.sheets[number].shape];
  picture.dataset.sheet = data.sheets[number].preview;
  placeStill(picture, columns, rows, 44);
  return el("span.thumb", picture);
}
