// Axes, images and traces on a canvas. An axis runs from `low` to `high`, and reads `origin + step * value`.

const MARGIN = { left: 58, right: 10, top: 6, bottom: 36 };
const PREFIXES = { "-3": "n", "-2": "\u00b5", "-1": "m", 0: "", 1: "k", 2: "M", 3: "G" };
const TOP_CODE = 254;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function ticksOf(axis, most) {
  const [low, high] = [axis.low, axis.high].map((value) => axis.origin + axis.step * value);
  const [least, greatest] = { s: [-3, 0], Hz: [0, 3] }[axis.unit] ?? [0, 0];
  const size = Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high))) / 3);
  const power = Math.max(least, Math.min(greatest, size));
  const rough = (high - low) / Math.max(2, most);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const gap = decade * [1, 2, 5, 10].find((multiple) => decade * multiple >= rough);
  const first = Math.ceil(low / gap);
  const ticks = Array.from({ length: Math.floor(high / gap) - first + 1 }, (_, index) => {
    const value = (first + index) * gap;
    return { share: (value - low) / (high - low), text: String(Number((value / 1000 ** power).toPrecision(12))) };
  });
  return { ticks, name: axis.unit ? `${axis.name} (${PREFIXES[power]}${axis.unit})` : axis.name };
}

// Clears the canvas and draws the axes. The context then has its origin at the plot's top left, and is clipped to it.
function drawFrame(canvas, x, y, isSquare = false) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  const height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
  const up = ticksOf(y, height / 28);
  const left = Math.max(MARGIN.left, ...up.ticks.map((tick) => context.measureText(tick.text).width + 26));
  const width = isSquare ? height : Math.max(1, canvas.clientWidth - left - MARGIN.right);
  const across = ticksOf(x, width / (width > 400 ? 90 : x.unit === "samples" ? 55 : 40));
  context.translate(Math.round(left), MARGIN.top);
  context.fillStyle = "#9aa5ba";
  context.textBaseline = "middle";
  context.textAlign = "right";
  for (const { share, text } of up.ticks) {
    context.fillRect(-4, (1 - share) * height, 4, 1);
    context.fillText(text, -7, (1 - share) * height);
  }
  context.textAlign = "center";
  for (const { share, text } of across.ticks) {
    context.fillRect(share * width, height, 1, 4);
    context.fillText(text, share * width, height + 13);
  }
  context.fillText(across.name, width / 2, height + 28);
  context.rotate(-Math.PI / 2);
  context.fillText(up.name, -height / 2, 8 - left);
  context.rotate(Math.PI / 2);
  context.beginPath();
  context.rect(0, 0, width, height);
  context.clip();
  context.fillStyle = "#0b0f1a";
  context.fill();
  return { context, left: Math.round(left), width, height };
}

function shadesOf(stops, count) {
  const context = new OffscreenCanvas(count, 1).getContext("2d");
  const gradient = context.createLinearGradient(0, 0, count, 0);
  stops.forEach((stop, index) => gradient.addColorStop(index / (stops.length - 1), stop));
  context.fillStyle = gradient;
  context.fillRect(0, 0, count, 1);
  return new Uint32Array(context.getImageData(0, 0, count, 1).data.buffer);
}

// Each pixel takes the strongest of its cells: the browser's own scaling would blur a short burst away.
function drawCells(frame, image, cells, stops, columns = [0, image.columns], rows = [0, image.rows]) {
  const [width, height] = [frame.width, frame.height].map((size) => Math.ceil(size * devicePixelRatio));
  const edges = ([low, high], count) =>
    Int32Array.from({ length: count + 1 }, (_, index) => Math.floor(low + ((high - low) * index) / count));
  const [across, up] = [edges(columns, width), edges(rows, height)];
  const shades = shadesOf(stops, image.shades);
  const picture = new ImageData(width, height);
  const pixels = new Uint32Array(picture.data.buffer);
  const peaks = new Uint8Array(image.rows);
  for (let x = 0; x < width; x++) {
    peaks.fill(0);
    const stop = Math.min(image.columns, Math.max(across[x] + 1, across[x + 1]));
    for (let column = across[x]; column < stop; column++) {
      for (let row = 0; row < image.rows; row++) peaks[row] = Math.max(peaks[row], cells[column * image.rows + row]);
    }
    for (let y = 0; y < height; y++) {
      let peak = peaks[up[y]];
      for (let row = up[y] + 1; row < up[y + 1]; row++) peak = Math.max(peak, peaks[row]);
      pixels[(height - 1 - y) * width + x] = shades[peak];
    }
  }
  frame.context.putImageData(picture, frame.left * devicePixelRatio, MARGIN.top * devicePixelRatio);
}

async function drawChart(canvas, chart, colour, stops) {
  const codes = await unpack(chart.image?.cells ?? chart.points ?? chart.line);
  if (!canvas.clientWidth) return; // another signal was selected meanwhile
  const frame = drawFrame(canvas, chart.x, chart.y, "points" in chart);
  const { context, width, height } = frame;
  const level = (code) => height * (1 - code / TOP_CODE);
  context.fillStyle = context.strokeStyle = colour;
  if (chart.image) {
    drawCells(frame, chart.image, codes, stops);
  } else if (chart.points) {
    const size = codes.length > 1000 ? 1.2 : 2;
    context.globalAlpha = 0.65;
    for (let index = 0; index < codes.length; index += 2) {
      context.fillRect((width * codes[index]) / TOP_CODE - size / 2, level(codes[index + 1]) - size / 2, size, size);
    }
  } else {
    context.beginPath();
    codes.forEach((code, index) => {
      if (code > TOP_CODE) return;
      const isJoined = codes[index - 1] <= TOP_CODE;
      context[isJoined ? "lineTo" : "moveTo"]((width * index) / (codes.length - 1), level(code));
    });
    context.stroke();
  }
}
