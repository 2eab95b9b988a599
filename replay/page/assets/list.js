// A list of links that may be thousands long. Only the rows near the view exist.
// It is one stop for the Tab key, and the arrow keys move through it.

const ROW_HEIGHT = 60;
const SPARE_ROWS = 8;

class LinkList {
  /** The link of a number leads to `#noun-number`, and holds `contents(number)`. */
  constructor(noun, numbers, contents) {
    Object.assign(this, { noun, numbers, contents, current: numbers[0], links: new Map(), rows: el("div") });
    this.element = Object.assign(byId(`${noun}-list`), { onscroll: () => this.draw(), onkeydown: (event) => this.press(event) });
    if (numbers.length) fill(this.element, this.rows);
    addEventListener("resize", () => this.draw());
  }

  /** For another order, or fewer of them. */
  show(numbers) {
    this.numbers = numbers;
    this.links.clear();
    fill(this.rows);
    this.element.scrollTop = 0;
    this.draw();
  }

  choose(number) {
    this.current = number;
    this.draw();
    const [list, top] = [this.element, this.numbers.indexOf(number) * ROW_HEIGHT];
    if (top >= 0) list.scrollTop = Math.min(Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight), top);
  }

  draw() {
    const { numbers, links, element: list } = this;
    this.rows.style.height = `${numbers.length * ROW_HEIGHT}px`;
    const [first, last] = [list.scrollTop / ROW_HEIGHT - SPARE_ROWS, (list.scrollTop + list.clientHeight) / ROW_HEIGHT + SPARE_ROWS];
    const tabStop = numbers.includes(this.current) ? this.current : numbers[0];
    let previous = null;
    numbers.forEach((number, row) => {
      if ((row < first || row > last) && number !== tabStop) {
        links.get(number)?.remove();
        links.delete(number);
        return;
      }
      if (!links.has(number)) {
        links.set(number, el("a", { href: `#${this.noun}-${number}` }, this.contents(number)));
        Object.assign(links.get(number).style, { top: `${row * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` });
        this.rows.insertBefore(links.get(number), previous ? previous.nextSibling : this.rows.firstChild);
      }
      previous = Object.assign(links.get(number), { tabIndex: number === tabStop ? 0 : -1, ariaCurrent: number === this.current ? "true" : null });
    });
  }

  press(event) {
    const at = this.numbers.indexOf(this.current);
    const next = this.numbers[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: this.numbers.length - 1 }[event.key]];
    if (next === undefined) return;
    event.preventDefault();
    this.choose(next);
    this.links.get(next).focus({ preventScroll: true });
    location.replace(`#${this.noun}-${next}`);
  }
}
