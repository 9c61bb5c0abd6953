// The recording's spectrogram: it zooms and pans, and has a box round each signal.

const BOX_MARGIN = 3;
const MOST_LABELS = 200;

class Spectrogram {
  constructor(canvas, stops, onSelect) {
    Object.assign(this, { canvas, stops });
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = (event.deltaY || event.deltaX) * (event.deltaMode ? 30 : 1);
      const factor = Math.exp(pixels / 400);
      this.zoom(event.altKey ? 1 : factor, event.shiftKey ? 1 : factor, ...this.sharesAt(event));
    }, { passive: false });
    let drag = null;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      drag = { from: event, x: this.x, y: this.y, hasMoved: false };
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) return;
      const [right, down] = [event.clientX - drag.from.clientX, event.clientY - drag.from.clientY];
      drag.hasMoved ||= Math.hypot(right, down) > 4;
      const moved = ({ low, high }, share) => [low + share * (high - low), high + share * (high - low)];
      if (drag.hasMoved) this.look(moved(drag.x, -right / this.frame.width), moved(drag.y, down / this.frame.height));
    });
    canvas.addEventListener("pointerup", (event) => {
      const signal = drag && !drag.hasMoved && this.signalAt(event);
      if (signal) onSelect(signal);
      drag = null;
    });
    canvas.addEventListener("pointercancel", () => (drag = null));
  }

  open(page, cells) {
    Object.assign(this, { page, cells, signals: page.signals, selected: null });
    this.reset();
  }

  reset() {
    const { x, y } = this.page;
    this.look([x.low, x.high], [y.low, y.high]);
  }

  zoom(across, up, shareX = 0.5, shareY = 0.5) {
    const scaled = ({ low, high }, factor, share, least) => {
      const span = Math.max(least, (high - low) * factor);
      const pivot = low + share * (high - low);
      return [pivot - share * span, pivot + (1 - share) * span];
    };
    this.look(scaled(this.x, across, shareX, 16), scaled(this.y, up, shareY, 1e-4));
  }

  // Shows the signal with room round it, and enough cells to make a picture.
  zoomTo(signal) {
    const { image, y } = this.page;
    const [start, stop] = signal.box;
    const [low, high] = signal.box[3] > 0.5 ? [y.low, y.high] : signal.box.slice(2);
    const [time, band] = [Math.max(stop - start, (16 * image.span) / image.columns), Math.max(high - low, 16 / image.rows)];
    this.look([start - time / 2, stop + time / 2], [low - band, high + band]);
  }

  // Pans to a signal that is out of sight.
  reveal(signal) {
    const { width, height } = this.frame;
    const isSeen = (box) => box.x < width && box.x + box.width > 0 && box.y < height && box.y + box.height > 0;
    if (this.boxesOf(signal).some(isSeen)) return this.draw();
    const [start, stop, low, high] = signal.box;
    const about = (middle, axis) => [middle - (axis.high - axis.low) / 2, middle + (axis.high - axis.low) / 2];
    this.look(about((start + stop) / 2, this.x), about((low + high) / 2, this.y));
  }

  look(time, band) {
    const confined = (whole, [from, to]) => {
      const span = Math.min(to - from, whole.high - whole.low);
      const low = Math.max(whole.low, Math.min(from, whole.high - span));
      return { ...whole, low, high: low + span };
    };
    [this.x, this.y] = [confined(this.page.x, time), confined(this.page.y, band)];
    this.draw();
  }

  sharesAt(event) {
    const { left, width, height } = this.frame;
    return [(event.offsetX - left) / width, 1 - (event.offsetY - MARGIN.top) / height];
  }

  // The smallest box under the pointer, so that a burst inside a wide signal can be chosen.
  signalAt(event) {
    const [x, y] = [event.offsetX - this.frame.left, event.offsetY - MARGIN.top];
    const hits = this.signals.flatMap((signal) =>
      this.boxesOf(signal)
        .filter((box) => x >= box.x && x <= box.x + box.width && y >= box.y && y <= box.y + box.height)
        .map((box) => ({ signal, area: box.width * box.height })),
    );
    return hits.sort((one, other) => one.area - other.area)[0]?.signal;
  }

  pixelOf(sample) {
    return (this.frame.width * (sample - this.x.low)) / (this.x.high - this.x.low);
  }

  // A signal that wraps round the edge of the band has two.
  boxesOf({ box: [start, stop, low, high] }) {
    const level = (frequency) => (this.frame.height * (this.y.high - frequency)) / (this.y.high - this.y.low);
    return (high > 0.5 ? [[low, 0.5], [-0.5, high - 1]] : [[low, high]]).map(([bottom, top]) => ({
      x: this.pixelOf(start) - BOX_MARGIN,
      y: level(top) - BOX_MARGIN,
      width: this.pixelOf(stop) - this.pixelOf(start) + 2 * BOX_MARGIN,
      height: level(bottom) - level(top) + 2 * BOX_MARGIN,
    }));
  }

  draw() {
    const { page, x, y } = this;
    const { context, height } = (this.frame = drawFrame(this.canvas, x, y));
    const columns = [x.low, x.high].map((sample) => (sample * page.image.columns) / page.image.span);
    const rows = [y.low, y.high].map((edge) => ((edge - page.y.low) * page.image.rows) / (page.y.high - page.y.low));
    drawCells(this.frame, page.image, this.cells, this.stops, columns, rows);
    context.fillStyle = "#ffffff80";
    for (const sample of page.breaks) context.fillRect(this.pixelOf(sample), 0, 1, height);
    for (const signal of this.signals) this.outline(signal, signal.colour, 1.2);
    if (this.selected) {
      this.outline(this.selected, "#fff", 5);
      this.outline(this.selected, this.selected.colour, 2.5);
    }
    this.drawLabels();
    const range = (axis) => [axis.low, axis.high].map((value) => Number((axis.origin + axis.step * value).toPrecision(10)));
    this.canvas.ariaLabel = `Spectrogram, ${range(x).join(" to ")} ${x.unit}, ${range(y).join(" to ")} ${y.unit}`;
  }

  outline(signal, colour, lineWidth) {
    const { context } = this.frame;
    Object.assign(context, { strokeStyle: colour, lineWidth });
    for (const box of this.boxesOf(signal)) context.strokeRect(box.x, box.y, box.width, box.height);
  }

  drawLabels() {
    const { context, width, height } = this.frame;
    const taken = [];
    context.textAlign = "left";
    for (const signal of this.selected ? [this.selected, ...this.signals] : this.signals) {
      const [box] = this.boxesOf(signal);
      if (box.x > width || box.x + box.width < 0 || box.y > height || box.y + box.height < 0) continue;
      const [text] = signal.cells.Modulation;
      const length = context.measureText(text).width + 6;
      const [x, y] = [Math.max(0, Math.min(box.x, width - length)), Math.max(0, box.y - 14)];
      if (taken.some((other) => x < other.x + other.length && other.x < x + length && Math.abs(y - other.y) < 14)) continue;
      context.fillStyle = signal.colour;
      context.fillRect(x, y, length, 14);
      context.fillStyle = "#000";
      context.fillText(text, x + 3, y + 8);
      if (taken.push({ x, y, length }) === MOST_LABELS) break;
    }
  }
}
