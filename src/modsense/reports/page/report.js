// The summary, the table of signals and the selected signal. Text enters the page only as text nodes.

const find = (selector) => document.querySelector(selector);
const content = JSON.parse(find("#content").textContent);
const spectrogram = new Spectrogram(find("#spectrogram"), content.shades, select);
const table = find("#signals");
let page = null;
let listed = [];
let selected = null;
let order = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function chip(text, colour) {
  const made = element("span", { className: "chip" }, text);
  made.style.background = colour;
  return made;
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function fillSummary() {
  const rows = content.recordings.map((recording, index) => {
    const title = recording.page ? element("a", { href: `#${index + 1}` }, recording.title) : recording.title;
    const facts = [recording.length, recording.rate, recording.centre, recording.count];
    const found = (recording.labels ?? []).map(([label, colour, count]) => chip(`${label} \u00d7${count}`, colour));
    if (recording.error) found.push(element("span", { className: "error" }, recording.error));
    return element(
      "tr", {},
      element("td", { className: "text" }, title),
      ...facts.map((fact) => element("td", {}, fact ?? "")),
      element("td", { className: "text" }, ...found),
    );
  });
  find("#summary tbody").append(...rows);
  const signals = content.recordings.reduce((sum, recording) => sum + (recording.count ?? 0), 0);
  const failures = content.recordings.filter((recording) => recording.error).length;
  find("#totals").textContent = [`${counted(signals, "signal")}, ${counted(failures, "failure")}.`, ...content.notes].join(" ");
}

async function route() {
  const { hash } = location;
  const isAlone = content.recordings.length === 1;
  const recording = content.recordings[isAlone ? 0 : Number(hash.slice(1)) - 1];
  const cells = recording?.page && (await unpack(recording.page.image.cells));
  if (hash !== location.hash) return;
  page = recording?.page;
  find("#summary").hidden = Boolean(page);
  find("#recording").hidden = !page;
  if (!page) return;
  find("#back").hidden = isAlone;
  find("#title").textContent = recording.title;
  find("#tuning").textContent = `${recording.length}; rate ${recording.rate}; centre ${recording.centre}`;
  find("#notes").textContent = page.notes.join(" ");
  find("#filter").value = find("#least-snr").value = "";
  page.signals.forEach((signal, index) => {
    signal.closeUp = page.closeUps[index];
    signal.row ??= signalRow(signal);
  });
  order = { heading: "Start", sign: 1 };
  fillHeadings();
  spectrogram.open(page, cells);
  list();
  select(page.signals[0] ?? null);
}

function fillHeadings() {
  const headings = Object.keys(page.signals[0]?.cells ?? {}).map((heading) => {
    const onclick = () => {
      order = { heading, sign: order.heading === heading ? -order.sign : 1 };
      list();
    };
    return element("th", {}, element("button", { onclick }, heading));
  });
  table.tHead.rows[0].replaceChildren(...headings);
}

function signalRow(signal) {
  const cells = Object.entries(signal.cells).map(([heading, [text]]) =>
    element("td", {}, heading === "Modulation" ? chip(text, signal.colour) : text),
  );
  return element("tr", { onclick: () => select(signal) }, ...cells);
}

function list() {
  const words = find("#filter").value.toLowerCase().split(/[\s,]+/).filter(Boolean);
  const leastSnr = find("#least-snr").valueAsNumber;
  spectrogram.signals = page.signals.filter((signal) => {
    const names = `${signal.cells.Modulation[0]} ${signal.family}`.toLowerCase();
    return !(Math.round(signal.cells.SNR[1]) < leastSnr) && (!words.length || words.some((word) => names.includes(word)));
  });
  const value = (signal) => signal.cells[order.heading][1];
  listed = [...spectrogram.signals].sort((one, other) => order.sign * ((value(one) > value(other)) - (value(one) < value(other))));
  table.tBodies[0].replaceChildren(...listed.map((signal) => signal.row));
  for (const cell of table.tHead.rows[0].cells) {
    cell.ariaSort = cell.textContent !== order.heading ? null : order.sign > 0 ? "ascending" : "descending";
  }
  const total = counted(page.signals.length, "signal");
  find("#shown").textContent = listed.length < page.signals.length ? `${listed.length} of ${total}` : total;
  if (listed.includes(selected)) spectrogram.draw();
  else select(null);
}

function select(signal) {
  if (selected) selected.row.ariaSelected = null;
  spectrogram.selected = selected = signal;
  find("#zoom-signal").disabled = !signal;
  if (signal) {
    signal.row.ariaSelected = "true";
    scrollTableTo(signal.row);
    spectrogram.reveal(signal);
  } else {
    spectrogram.draw();
  }
  showDetail();
}

// Not scrollIntoView, which would also move the spectrogram from under the pointer.
function scrollTableTo(row) {
  const scroller = table.parentElement;
  const least = row.offsetTop + row.offsetHeight - scroller.clientHeight;
  scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, least), row.offsetTop - table.tHead.offsetHeight);
}

function showDetail() {
  const [heading, charts, notes] = find("#detail").children;
  charts.replaceChildren();
  notes.textContent = "";
  if (!selected) return heading.replaceChildren(page.signals.length ? "Select a signal." : "No signal found.");
  const { cells, colour, closeUp } = selected;
  heading.replaceChildren(chip(cells.Modulation[0], colour), ` at ${cells.Frequency[0]}, from ${cells.Start[0]}`);
  const figure = (title, ...children) => element("figure", {}, element("figcaption", {}, title), ...children);
  const candidates = selected.candidates.map(([name, value]) =>
    element("div", {}, name, element("meter", { value }), `${(Math.floor(1000 * value + 1e-6) / 10).toFixed(1)}%`),
  );
  charts.append(Object.assign(figure("Candidates", ...candidates), { id: "candidates" }));
  notes.textContent = closeUp?.notes.join(" ") ?? "This signal's charts were left out to keep the report small.";
  for (const chart of closeUp?.charts ?? []) {
    const canvas = element("canvas", { role: "img", ariaLabel: chart.title });
    charts.append(figure(chart.title, canvas));
    drawChart(canvas, chart, colour, content.shades);
  }
}

table.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  select(listed[listed.indexOf(selected) + step] ?? selected);
});
find("#filter").oninput = find("#least-snr").oninput = list;
find("#zoom-in").onclick = () => spectrogram.zoom(0.5, 0.5);
find("#zoom-out").onclick = () => spectrogram.zoom(2, 2);
find("#zoom-signal").onclick = () => spectrogram.zoomTo(selected);
find("#zoom-reset").onclick = () => spectrogram.reset();
addEventListener("resize", () => {
  if (!page) return;
  spectrogram.draw();
  showDetail();
});
addEventListener("hashchange", route);
fillSummary();
route();
