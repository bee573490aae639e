// Draws the timeline and the rows of the schedule that are in view, from the JSON that `data.rs` writes.
// Text reaches the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const clusters = data.clusters.length;
const grouped = (number) => Math.round(number).toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// The position of the last of the ascending `numbers` that is not above `value`.
function lastUpTo(numbers, value) {
  let [low, high] = [0, numbers.length];
  while (high - low > 1) {
    const middle = (low + high) >> 1;
    if (numbers[middle] <= value) low = middle;
    else high = middle;
  }
  return low;
}

function runningSums(numbers) {
  let sum = 0;
  return [0, ...numbers.map((number) => (sum += number))];
}

const bundles = data.blocks.flatMap((block) =>
  Array.from({ length: block.end - block.start }, () => ({ block, steps: [], underWay: [] })),
);
const steps = data.steps.map(([bundle, column, width, work, line, isCritical, latency, text, producers], index) => {
  const step = { index, bundle, column, width, work, line, isCritical, text, producers };
  bundles[bundle].steps.push(step);
  for (const later of bundles.slice(bundle + 1, bundle + latency)) later.underWay.push(step);
  return step;
});
const stepsOfLine = Map.groupBy(steps, (step) => step.line);

// What is lit is `{ line, step }`, either of which may be missing. A click keeps it; pointing does not.
let [kept, pointed] = [null, null];
const light = () => pointed ?? kept;

// ---- The schedule

const LINE_HEIGHT = 22;
const grid = byId("grid");
const across = Math.min(data.slots, 2);
const inColumn = (steps, column) => steps.filter((step) => step.column <= column && column < step.column + step.width);
const startsBlock = (index) => bundles[index].block.start === index;
const tops = runningSums(
  bundles.map((bundle, index) => {
    const fullest = Math.max(1, ...data.clusters.map((_, column) => inColumn(bundle.steps, column).length));
    return LINE_HEIGHT * (Math.ceil(fullest / across) + startsBlock(index));
  }),
);

function blockRow(block, top) {
  const facts = [
    block.loop && `loop at ${block.loop}`,
    block.runs ? `${counted(block.runs, "run")} of ${counted(block.end - block.start, "cycle")}` : "did not run",
    block.bound && `bound ${grouped(block.bound[0])}, set by ${block.bound[1]}`,
  ];
  const text = facts.filter(Boolean).map((fact) => ` · ${fact}`);
  return html("div", { class: "block", style: `top:${top}px` }, html("b", {}, block.routine), ...text);
}

function chip(step) {
  const [mnemonic] = step.text.split(" ", 1);
  const attributes = {
    class: step.isCritical ? "step critical" : "step",
    style: data.works[step.work].colour,
    "data-step": step.index,
  };
  return html("div", attributes, mnemonic, html("span", {}, step.text.slice(mnemonic.length)));
}

function bundleRows(index) {
  const bundle = bundles[index];
  const cells = [];
  for (let column = 0; column <= clusters; ) {
    const own = inColumn(bundle.steps, column);
    // With one slot in a cluster, a wide instruction is drawn once, across its clusters.
    const span = data.slots === 1 ? (own[0]?.width ?? 1) : 1;
    const style = `grid-column:span ${span};--across:${column < clusters ? across : 1}`;
    const waits = own.length ? [] : inColumn(bundle.underWay, column).slice(0, across);
    const tails = waits.map((step) => html("div", { class: "step tail", style: data.works[step.work].colour, "data-step": step.index }));
    cells.push(html("div", { style }, ...own.map(chip), ...tails));
    column += span;
  }
  const style = `top:${tops[index] + LINE_HEIGHT * startsBlock(index)}px`;
  const row = html("div", { class: bundle.block.runs ? "row" : "row idle", style }, html("span", {}, index), ...cells);
  return startsBlock(index) ? [blockRow(bundle.block, tops[index]), row] : [row];
}

const bundleAt = (top) => Math.min(lastUpTo(tops, top), bundles.length - 1);
const inView = () => [bundleAt(grid.scrollTop), bundleAt(grid.scrollTop + grid.clientHeight)];

function drawRows() {
  const [first, last] = inView();
  const indices = Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  byId("rows").replaceChildren(...indices.flatMap(bundleRows));
  lightRows();
  drawWindow();
}

function lightRows() {
  const { line, step: chosen } = light() ?? {};
  grid.classList.toggle("has-light", Boolean(kept || (line && !chosen)));
  for (const node of grid.querySelectorAll(".step")) {
    const step = steps[node.dataset.step];
    const isRelated = chosen?.producers.includes(step.index) || step.producers.includes(chosen?.index);
    node.classList.toggle("chosen", step === chosen);
    node.classList.toggle("lit", step === chosen || Boolean(line && step.line === line));
    node.classList.toggle("related", isRelated && step !== chosen);
  }
}

function showBundle(index) {
  grid.scrollTop = tops[index] - 2 * LINE_HEIGHT;
}

// ---- The timeline

const COLUMNS = 1000;
// Where each bundle starts, from 0 to COLUMNS.
let edges;

// For each column, the mean of `values` over the bundles that it covers, and the greatest.
function sampled(values) {
  const [means, peaks] = [Array(COLUMNS).fill(0), Array(COLUMNS).fill(0)];
  values.forEach((value, index) => {
    const [from, to] = [edges[index], edges[index + 1]];
    for (let column = Math.floor(from); from < to && column < Math.min(to, COLUMNS); column++) {
      means[column] += value * (Math.min(to, column + 1) - Math.max(from, column));
      peaks[column] = Math.max(peaks[column], value);
    }
  });
  return { means, peaks };
}

const outline = (heights) => heights.map((height, column) => `V${(1 - height).toFixed(3)}H${column + 1}`).join("");
const area = (heights, attributes = {}) => svg("path", { ...attributes, d: `M0 1${outline(heights)}V1Z` });
const track = (...shapes) => svg("svg", { viewBox: `0 0 ${COLUMNS} 1`, preserveAspectRatio: "none" }, ...shapes);
const perCluster = (counts, index) => counts.slice(index * clusters, (index + 1) * clusters);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

function slotTrack() {
  const upTo = (work) => (bundle) =>
    sum(bundle.steps.filter((step) => step.column < clusters && step.work <= work).map((step) => step.width));
  const stacked = data.works.map(({ colour }, work) => {
    const taken = bundles.map(upTo(work)).map((slots) => slots / (clusters * data.slots));
    return area(sampled(taken).means, { style: colour });
  });
  return [html("span", {}, `${clusters * data.slots} slots`), track(...stacked.reverse())];
}

function fileTracks({ name, most, used }) {
  const nouns = { live: "register", reads: "read port", writes: "write port" };
  return Object.entries(nouns).flatMap(([key, noun]) => {
    const over = (join) => sampled(bundles.map((_, index) => join(perCluster(used[key], index)) / most[key]));
    const shapes = [area(over((counts) => sum(counts) / clusters).means)];
    if (key === "live") {
      const { peaks } = over((counts) => Math.max(...counts));
      shapes.push(svg("path", { class: "peak", d: `M0 ${1 - peaks[0]}${outline(peaks)}` }));
    }
    return [html("span", {}, `${name}: ${counted(most[key], noun)}`), track(...shapes)];
  });
}

function drawTimeline() {
  const byCycles = byId("by-cycles").checked;
  const starts = runningSums(bundles.map((bundle) => (byCycles ? bundle.block.runs : 1)));
  const total = starts.at(-1);
  edges = starts.map((start) => (COLUMNS * start) / total);
  const ticks = [0, 1, 2, 3].map((quarter) => grouped((total * quarter) / 4));
  const labels = [...ticks, counted(total, byCycles ? "cycle" : "bundle")].map((text) => html("span", {}, text));
  const overlay = html("div", { id: "overlay" }, track(svg("rect", { id: "window", height: 1 }), svg("path", { id: "marks" })));
  const under = (event) => Math.min(lastUpTo(edges, (COLUMNS * event.offsetX) / overlay.clientWidth), bundles.length - 1);
  overlay.onpointermove = (event) => (overlay.title = describeBundle(under(event)));
  overlay.onclick = (event) => {
    showBundle(under(event));
    grid.scrollIntoView({ block: "nearest" });
  };
  const usedFiles = data.files.filter((file) => file.used.writes.some(Boolean));
  const axis = [html("span", {}), html("div", { class: "axis" }, ...labels)];
  byId("timeline").replaceChildren(...slotTrack(), ...usedFiles.flatMap(fileTracks), ...axis, overlay);
}

function drawWindow() {
  const [first, last] = inView();
  fill(byId("window"), { x: edges[first], width: Math.max(1, edges[last + 1] - edges[first]) }, []);
}

// ---- Lighting a line and its instructions together

function describeBundle(index) {
  const files = data.files.map(({ name, used }) => {
    const [live, reads, writes] = [used.live, used.reads, used.writes].map((counts) => perCluster(counts, index).join(" "));
    return `${name}: ${live} live, ${reads} read, ${writes} written`;
  });
  return `Bundle ${index}, by cluster. ${files.join("; ")}.`;
}

function describe({ line, step }) {
  const name = line && byId(line)?.dataset.name;
  if (!step) {
    const own = stepsOfLine.get(line) ?? [];
    const critical = own.filter((step) => step.isCritical).length;
    const text = `${counted(own.length, "instruction")}, ${grouped(critical)} on a critical path.`;
    return [html("code", {}, name), `${text} Each click goes on to more of them.`];
  }
  const producers = [...new Set(step.producers)].map((index) => steps[index]);
  const from = producers.map(({ text, bundle }) => `${text.split(" ", 1)} in bundle ${bundle}`).join(", ");
  const facts = [data.works[step.work].name, name, step.isCritical && "on the critical path", from && `reads ${from}`];
  return [html("code", {}, step.text), facts.filter(Boolean).join(" · "), html("br", {}), describeBundle(step.bundle)];
}

const hint = byId("detail").textContent;

function drawLight() {
  const { line } = light() ?? {};
  document.querySelector(".line.lit")?.classList.remove("lit");
  byId(line)?.classList.add("lit");
  byId("detail").replaceChildren(...(light() ? describe(light()) : [hint]));
  const columns = new Set((line ? (stepsOfLine.get(line) ?? []) : []).map((step) => Math.floor(edges[step.bundle])));
  byId("marks").setAttribute("d", [...columns].map((column) => `M${column} 0h1v.03h-1Z`).join(""));
  lightRows();
}

function showLine(line) {
  const [node, source] = [byId(line), byId("source")];
  const top = node?.offsetTop - source.scrollTop;
  if (top < LINE_HEIGHT || top > source.clientHeight - 2 * LINE_HEIGHT) source.scrollTop += top - source.clientHeight / 2;
}

// Goes to the line's hottest code, or, if it is already kept, to the next that is out of view.
function keepLine(line) {
  const [own, [first, last]] = [stepsOfLine.get(line) ?? [], inView()];
  const runs = (step) => bundles[step.bundle].block.runs;
  const next =
    kept?.line === line && !kept.step
      ? (own.find((step) => step.bundle >= last) ?? own[0])
      : own.reduce((best, step) => (runs(step) > runs(best) ? step : best), own[0]);
  if (next && (next.bundle < first || next.bundle >= last)) showBundle(next.bundle);
  kept = { line };
}

function lightAt(target) {
  const step = steps[target.closest(".step")?.dataset.step];
  const line = step ? step.line : target.closest(".has-code")?.id;
  return step || line ? { line, step } : null;
}

const panes = document.querySelector(".panes");
panes.onpointerover = panes.onpointerleave = (event) => {
  pointed = lightAt(event.target);
  if (pointed?.step && !kept) showLine(pointed.line);
  drawLight();
};
panes.onclick = (event) => {
  const clicked = lightAt(event.target);
  if (clicked && !clicked.step) keepLine(clicked.line);
  else kept = clicked?.step === kept?.step ? null : clicked;
  showLine(kept?.line);
  drawLight();
};
document.onkeydown = (event) => {
  if (event.key !== "Escape") return;
  kept = pointed = null;
  drawLight();
};
for (const link of document.querySelectorAll("a[data-line], a[data-bundle]")) {
  link.onclick = () => {
    const { line, bundle } = link.dataset;
    kept = null;
    if (line) keepLine(line);
    else showBundle(Number(bundle));
    showLine(line ?? bundles[bundle].steps.find((step) => step.line)?.line);
    drawLight();
  };
}

byId("theme").onclick = () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};
byId("only-critical").onchange = (event) => grid.classList.toggle("only-critical", event.target.checked);
byId("by-cycles").onchange = () => {
  drawTimeline();
  drawWindow();
  drawLight();
};

grid.classList.toggle("has-slots", data.slots > 1);
grid.style.setProperty("--clusters", clusters);
byId("heading").append(...["", ...data.clusters, "control"].map((name) => html("span", {}, name)));
byId("rows").style.height = `${tops.at(-1)}px`;
drawTimeline();
grid.onscroll = drawRows;
new ResizeObserver(drawRows).observe(grid);

// The page opens on the block with the most cycles.
const cyclesOf = (block) => block.runs * (block.end - block.start);
const hottest = data.blocks.reduce((best, block) => (cyclesOf(block) > cyclesOf(best) ? block : best));
showBundle(hottest.start);
showLine(document.querySelector("a[data-line]")?.dataset.line);
