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

// What is lit has `steps`, the `lines` of the source, and perhaps the one `step` that it is about. What is kept stands in the
// address, so that Back and Reload return to it. Pointing, or the focus, lights something else for a while.
let [kept, pointed] = [null, null];
const light = () => pointed ?? kept;
const runs = (step) => bundles[step.bundle].block.runs;
const linesOf = (own) => new Set(own.map((step) => step.line).filter(Boolean));

function named(address) {
  const [kind, value] = address.replace("#", "").split("=");
  const [step, bundle, loop] = [steps, bundles, data.loops].map((all) => all[/^\d+$/.test(value) ? value : -1]);
  const lit = (own, rest) => ({ address, steps: new Set(own), lines: linesOf(own), ...rest });
  if (kind === "step" && step) return lit(step.line ? stepsOfLine.get(step.line) : [step], { step });
  if (kind === "line" && stepsOfLine.has(value)) return lit(stepsOfLine.get(value), { title: byId(value).dataset.name });
  if (kind === "bundle" && bundle) return lit(bundle.steps, { bundle: Number(value) });
  if (kind !== "loop" || !loop) return null;
  const own = loop.steps.flatMap(([start, end]) => steps.slice(start, end));
  return lit(own, { title: `the loop at ${loop.name}`, lines: new Set([loop.line, ...linesOf(own)]) });
}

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
    tabindex: -1,
    role: "button",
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

// Rows that stay in view keep their nodes, and so the focus.
const drawn = new Map();

function drawRows() {
  const [first, last] = inView();
  for (const [index, nodes] of drawn) {
    if ((index >= first && index <= last) || nodes.at(-1).contains(document.activeElement)) continue;
    nodes.forEach((node) => node.remove());
    drawn.delete(index);
  }
  for (let index = first; index <= last; index++) {
    if (!drawn.has(index)) byId("rows").append(...drawn.set(index, bundleRows(index)).get(index));
  }
  lightRows();
  drawWindow();
}

function lightRows() {
  const { steps: own, step: chosen } = light() ?? {};
  grid.classList.toggle("has-light", Boolean(kept || (own && !chosen)));
  for (const node of grid.querySelectorAll(".step")) {
    const step = steps[node.dataset.step];
    const isRelated = chosen?.producers.includes(step.index) || step.producers.includes(chosen?.index);
    node.classList.toggle("chosen", step === chosen);
    node.classList.toggle("lit", Boolean(own?.has(step)));
    node.classList.toggle("related", isRelated && step !== chosen);
  }
}

// Scrolls only if it is out of view.
function showBundle(index) {
  const [first, last] = inView();
  if (index <= first || index >= last - 1) grid.scrollTop = tops[index] - Math.min(grid.clientHeight / 3, 4 * LINE_HEIGHT);
  drawRows();
}

function showStep(step) {
  showBundle(step.bundle);
  const node = grid.querySelector(`.step[data-step="${step.index}"]:not(.tail)`);
  const [own, all] = [node, grid].map((it) => it.getBoundingClientRect());
  if (own.left < all.left || own.right > all.right) grid.scrollLeft += own.left - all.left - 60;
  return node;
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

function peakLink(name, [bundle, live]) {
  const title = `The peak of ${name}: ${live} live, in bundle ${bundle}`;
  const style = `left:${(edges[bundle] + edges[bundle + 1]) / 2 / (COLUMNS / 100)}%`;
  return html("a", { class: "summit", href: `#bundle=${bundle}`, title, "aria-label": title, style }, "▼");
}

function fileTracks({ name, most, used, peak }) {
  const nouns = { live: "register", reads: "read port", writes: "write port" };
  return Object.entries(nouns).flatMap(([key, noun]) => {
    const over = (join) => sampled(bundles.map((_, index) => join(perCluster(used[key], index)) / most[key]));
    const shapes = [area(over((counts) => sum(counts) / clusters).means)];
    if (key === "live") {
      const { peaks } = over((counts) => Math.max(...counts));
      shapes.push(svg("path", { class: "peak", d: `M0 ${1 - peaks[0]}${outline(peaks)}` }));
    }
    const marks = key === "live" ? [peakLink(name, peak)] : [];
    return [html("span", {}, `${name}: ${counted(most[key], noun)}`), html("div", { class: "track" }, track(...shapes), ...marks)];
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
  overlay.onclick = (event) => keep(`#bundle=${under(event)}`);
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

function describe({ steps: own, lines, step, bundle, title }) {
  const names = [...lines].map((line) => byId(line)?.dataset.name).filter(Boolean);
  if (bundle !== undefined) return [describeBundle(bundle), html("br", {}), names.length ? `Its lines: ${names.join(", ")}.` : ""];
  if (!step) {
    const critical = [...own].filter((step) => step.isCritical).length;
    const text = `${counted(own.size, "instruction")}, ${grouped(critical)} on a critical path.`;
    return [html("code", {}, title), `${text} Each click goes on to more of them.`];
  }
  const producers = [...new Set(step.producers)].map((index) => steps[index]);
  const from = producers.map(({ text, bundle }) => `${text.split(" ", 1)} in bundle ${bundle}`).join(", ");
  const facts = [data.works[step.work].name, names[0], step.isCritical && "on the critical path", from && `reads ${from}`];
  return [html("code", {}, step.text), facts.filter(Boolean).join(" · "), html("br", {}), describeBundle(step.bundle)];
}

const hint = byId("detail").textContent;

function drawLight() {
  const { steps: own = [], lines = [] } = light() ?? {};
  document.querySelectorAll(".line.lit").forEach((node) => node.classList.remove("lit"));
  lines.forEach((line) => byId(line)?.classList.add("lit"));
  byId("detail").replaceChildren(...(light() ? describe(light()) : [hint]));
  const columns = new Set([...own].map((step) => Math.floor(edges[step.bundle])));
  byId("marks").setAttribute("d", [...columns].map((column) => `M${column} 0h1v.03h-1Z`).join(""));
  lightRows();
}

function showLine(line) {
  const [node, source] = [byId(line), byId("source")];
  const top = node?.offsetTop - source.scrollTop;
  if (top < LINE_HEIGHT || top > source.clientHeight - 2 * LINE_HEIGHT) source.scrollTop += top - source.clientHeight / 2;
}

// Goes to the hottest code of what the address names, or, if that is kept already, to the next that is out of view.
function follow() {
  const isAgain = kept?.address === location.hash;
  [kept, pointed] = [named(location.hash), null];
  if (kept) {
    const own = [...kept.steps];
    const next = isAgain ? own.find((step) => step.bundle >= inView()[1]) : null;
    const step = kept.step ?? next ?? own.reduce((best, step) => (runs(step) > runs(best) ? step : best), own[0]);
    if (step) showStep(step);
    else if (kept.bundle !== undefined) showBundle(kept.bundle);
    showLine([...kept.lines].find(byId));
    panes.scrollIntoView({ block: "nearest" });
  }
  drawLight();
}

// A step along the way takes the place of the last in the history.
function keep(address, isOnTheWay) {
  if (address !== location.hash) history[isOnTheWay ? "replaceState" : "pushState"](null, "", address || location.href.split("#")[0]);
  follow();
}

function addressAt(target) {
  const [step, line] = [target.closest(".step")?.dataset.step, target.closest(".has-code")?.id];
  return step ? `#step=${step}` : line ? `#line=${line}` : "";
}

const panes = document.querySelector(".panes");

function point(event) {
  pointed = named(addressAt(event.target));
  if (pointed?.step && (!kept || event.type === "focusin")) showLine(pointed.step.line);
  drawLight();
}

function choose(target) {
  const address = addressAt(target);
  keep(address.startsWith("#step") && address === location.hash ? "" : address);
}

for (const type of ["pointermove", "pointerleave", "focusin"]) {
  panes.addEventListener(type, (event) => addressAt(event.target) !== (pointed?.address ?? "") && point(event));
}
panes.addEventListener("focusout", () => ((pointed = null), drawLight()));
panes.onclick = (event) => choose(event.target);
window.onpopstate = window.onhashchange = () => kept?.address !== (location.hash || undefined) && follow();
document.addEventListener("click", (event) => {
  const address = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!address) return;
  event.preventDefault();
  keep(address);
});

// ---- The keyboard

// The next step that passes a test, in that direction, going round at the ends.
function seek(from, direction, test) {
  for (let far = 1; far <= steps.length; far++) {
    const step = steps.at((from + direction * far) % steps.length);
    if (test(step)) return step;
  }
}

function alongPath(direction) {
  const here = light()?.step?.index ?? steps.findIndex((step) => step.bundle > inView()[0]) - direction;
  const step = seek(here, direction, (step) => step.isCritical && runs(step) > 0);
  if (step) keep(`#step=${step.index}`, Boolean(kept?.step));
}
byId("next").onclick = () => alongPath(1);
byId("previous").onclick = () => alongPath(-1);

const DIRECTIONS = { ArrowUp: -1, ArrowLeft: -1, PageUp: -12, Home: -Infinity, ArrowDown: 1, ArrowRight: 1, PageDown: 12, End: Infinity };
const within = (all, index) => all[Math.max(0, Math.min(index, all.length - 1))];
const inOrder = (own) => own.toSorted((a, b) => a.column - b.column);
const issuing = bundles.filter((bundle) => bundle.steps.length);

function moved(step, key) {
  const [direction, own] = [DIRECTIONS[key], inOrder(bundles[step.bundle].steps)];
  const other = inOrder(within(issuing, issuing.indexOf(bundles[step.bundle]) + direction).steps);
  if (key === "ArrowLeft" || key === "ArrowRight") return own[own.indexOf(step) + direction] ?? other.at(direction > 0 ? 0 : -1);
  return other.findLast((it) => it.column <= step.column) ?? other[0];
}

const focusOn = (step) => showStep(step).focus({ preventScroll: true });

// Each pane is one stop for Tab, which comes back to where it was.
const codeLines = [...document.querySelectorAll(".has-code")];
let lastStep = null;
grid.addEventListener("focusin", (event) => {
  grid.tabIndex = -1;
  if (event.target !== grid) lastStep = steps[event.target.dataset.step];
  else if (grid.matches(":focus-visible")) focusOn(kept?.step ?? lastStep ?? steps.find((step) => step.bundle > inView()[0]) ?? steps[0]);
});
grid.addEventListener("focusout", () => (grid.tabIndex = 0));
const rove = (line) => codeLines.forEach((node) => (node.tabIndex = node === line ? 0 : -1));
byId("source").addEventListener("focusin", (event) => event.target.matches(".has-code") && rove(event.target));

document.onkeydown = (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.altKey || event.metaKey) return;
  if (key === "Escape") keep("");
  else if (key === "n" || key === "p") {
    alongPath(key === "n" ? 1 : -1);
    if (grid.contains(target) && kept?.step) focusOn(kept.step);
  } else if (!addressAt(target)) return;
  else if (key === "Enter" || key === " ") choose(target);
  else if (!(key in DIRECTIONS)) return;
  else if (grid.contains(target)) focusOn(moved(steps[target.dataset.step], key));
  else if (key === "ArrowLeft" || key === "ArrowRight") return;
  else within(codeLines, codeLines.indexOf(target) + DIRECTIONS[key]).focus();
  event.preventDefault();
};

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
grid.style.setProperty("--column", `${across * 150}px`);
byId("heading").append(...["", ...data.clusters, "control"].map((name) => html("span", {}, name)));
byId("rows").style.height = `${tops.at(-1)}px`;
drawTimeline();
grid.onscroll = drawRows;
new ResizeObserver(drawRows).observe(grid);

// The page opens on the block with the most cycles.
const cyclesOf = (block) => block.runs * (block.end - block.start);
const hottest = data.blocks.reduce((best, block) => (cyclesOf(block) > cyclesOf(best) ? block : best));
showBundle(hottest.start);
const hottestLine = document.querySelector("a[href^='#line=']")?.hash.split("=")[1];
showLine(hottestLine);
rove(byId(hottestLine) ?? codeLines[0]);
follow();
