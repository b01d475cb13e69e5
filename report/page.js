// Draws the charts of an accuracy report with Chart.js. Names from users go only to textContent and
// to the canvas.
"use strict";

const report = JSON.parse(document.getElementById("report").textContent);
const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const RELATIVE = "error ÷ plane's norm";
const DASHED = [6, 4];
const DOTTED = [1.5, 3];
const MARKERS = ["circle", "triangle", "rect", "rectRot", "crossRot", "star"];
const chosenDtypes = new Map();
let theme;

const unique = (values) => [...new Set(values)];
const dtypesOf = (layer) => ["f32", "bf16", "f16", "f64"].filter((dtype) => layer.series.some((s) => s.dtype === dtype));
const number = (value) => (typeof value === "number" ? value : Infinity);
const onLogScale = (value) => (number(value) > 0 && number(value) < Infinity ? value : null);
const brief = (value) =>
  value === 0 || (Math.abs(value) >= 0.1 && Math.abs(value) < 1e9)
    ? value.toLocaleString("en", { maximumFractionDigits: 3 })
    : value.toExponential(2);
const span = (first, last) => (first === last ? brief(first) : `${brief(first)}–${brief(last)}`);

function append(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function axis(title, more = {}) {
  return { type: "linear", title: { display: true, text: title }, ...more };
}

function logAxis(title, more = {}) {
  const afterBuildTicks = (scale) => {
    const first = Math.ceil(Math.log10(scale.min));
    const last = Math.floor(Math.log10(scale.max));
    const step = Math.ceil((last - first + 1) / 8);
    scale.ticks = [];
    for (let power = first; power <= last; power += step) scale.ticks.push({ value: 10 ** power });
  };
  const afterDataLimits = (scale) => {
    scale.min = more.min ?? 10 ** Math.floor(Math.log10(scale.min));
    scale.max = more.max ?? 10 ** Math.ceil(Math.log10(scale.max * 1.01));
  };
  const callback = (value) => (value >= 1 && value <= 1000 ? brief(value) : value.toExponential(0).replace("+", ""));
  return axis(title, { type: "logarithmic", afterDataLimits, afterBuildTicks, ticks: { callback, maxRotation: 0 }, ...more });
}

const positionAxis = (layer) => logAxis("position + 1 (tokens)", { min: 1, max: Math.max(layer.context, 2) });

function line(label, colour, data, more = {}) {
  return { label, data, borderColor: colour, backgroundColor: colour, borderWidth: 1.8, pointRadius: 0, pointStyle: "line", showLine: true, ...more };
}

const level = (label, y, [from, to], more) =>
  line(label, theme.faint, [{ x: from, y }, { x: to, y }], { borderWidth: 1, ...more });

const along = (stretches, value) => stretches.map((s) => ({ x: s.end, y: value(s), where: span(s.begin, s.end - 1) }));

function figure(parent, caption, datasets, scales, plugins = []) {
  const frame = append(parent, "figure");
  append(frame, "figcaption", caption);
  const canvas = append(append(frame, "div"), "canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", caption);
  const label = ({ raw, dataset }) => raw.text ?? `${dataset.label}: ${brief(raw.y)} at ${raw.where ?? brief(raw.x)}`;
  const listed = (item, data) => !data.datasets[item.datasetIndex].unlisted;
  // A legend of markers would show every line as solid.
  const generateLabels = (chart) =>
    Chart.defaults.plugins.legend.labels
      .generateLabels(chart)
      .map((item) => ({ ...item, lineDash: datasets[item.datasetIndex].borderDash }));
  const options = {
    scales,
    animation: false,
    maintainAspectRatio: false,
    devicePixelRatio: Math.max(window.devicePixelRatio, 2),
    interaction: { mode: "nearest", intersect: false },
    plugins: {
      legend: { position: "bottom", labels: { usePointStyle: true, boxHeight: 8, filter: listed, generateLabels } },
      tooltip: { callbacks: { label, title: () => "" } },
    },
  };
  new Chart(canvas, { type: "scatter", data: { datasets }, options, plugins });
}

const bound = (series) => along(series.derived.stretches, (s) => onLogScale(s.bound));

/** The measured peaks of a series, or its bound if nothing was measured. */
function trace(layer, series, place = 0, among = 1) {
  const { name, measured } = series;
  const index = unique(layer.series.map((each) => each.name)).indexOf(name);
  const colour = theme.palette[index % theme.palette.length];
  const peaks = (sampled) => along(measured.stretches.filter((s) => s.sampled === sampled), (s) => onLogScale(s.peak));
  const points = measured ? peaks(false) : bound(series);
  // Equal lines hide each other, so each series has markers at points of its own.
  const gap = Math.max(Math.round(points.length / (8 * among)), 1);
  const pointRadius = points.map((_, i) => (i % (gap * among) === gap * place ? 4.5 : 0));
  const traced = line(name, colour, points, { pointRadius, pointStyle: MARKERS[index % MARKERS.length], borderWidth: 1.4 });
  if (!measured) return [traced];
  return [traced, line(`${name}, sampled`, colour, peaks(true), { showLine: false, pointRadius: 2, pointStyle: "circle", unlisted: true })];
}

const budgetLine = (layer) => level("budget", report.budget, [1, layer.context]);

function curves(parent, layer) {
  for (const dtype of dtypesOf(layer)) {
    const shown = layer.series.filter((series) => series.dtype === dtype);
    const datasets = shown.flatMap((series, i) => trace(layer, series, i, shown.length));
    datasets.push(level("rounding floor", shown[0].derived.floor, [1, layer.context], { borderDash: DOTTED }), budgetLine(layer));
    figure(parent, dtype, datasets, { x: positionAxis(layer), y: logAxis(RELATIVE) });
  }
}

function allowed(parent, layer) {
  for (const series of inChosenDtype(parent, layer)) {
    const area = line("allowed (derived)", `${theme.faint}30`, bound(series), { fill: "start", borderWidth: 0, pointStyle: "rect", order: 1 });
    const caption = `${series.name}, declared as ${series.precision}`;
    figure(parent, caption, [...trace(layer, series), budgetLine(layer), area], { x: positionAxis(layer), y: logAxis(RELATIVE) });
  }
}

/** Offers a choice of dtype, and returns the series that have it. */
function inChosenDtype(parent, layer) {
  const dtypes = dtypesOf(layer);
  const chosen = chosenDtypes.get(parent) ?? dtypes[0];
  const select = append(append(parent, "label", "dtype "), "select");
  for (const dtype of dtypes) append(select, "option", dtype);
  select.value = chosen;
  select.onchange = () => {
    chosenDtypes.set(parent, select.value);
    draw(parent);
    parent.querySelector("select").focus();
  };
  return layer.series.filter((series) => series.dtype === chosen);
}

function shade(fraction) {
  const place = Math.min(Math.max(fraction, 0), 1) * (VIRIDIS.length - 1);
  const below = Math.min(Math.floor(place), VIRIDIS.length - 2);
  return `rgb(${VIRIDIS[below].map((c, i) => Math.round(c + (VIRIDIS[below + 1][i] - c) * (place - below)))})`;
}

function heat(parent, layer) {
  const shown = inChosenDtype(parent, layer);
  const low = shown[0].derived.floor / 2;
  const high = Math.max(8 * low, ...shown.flatMap((s) => s.measured.stretches.map((each) => onLogScale(each.peak) ?? 0)));
  const key = parent.querySelector("label");
  append(key, "span", ` ${RELATIVE}: ${brief(low)}`);
  const ramp = Object.assign(append(key, "span"), { className: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${VIRIDIS.map((colour) => `rgb(${colour})`)})`;
  append(key, "span", brief(high));

  const planes = layer.spec.rotary_dim / 2;
  for (const { name, measured } of shown) {
    const cells = measured.stretches.flatMap((stretch) =>
      stretch.planes.map((value, row) => {
        const first = row * layer.planes_per_row;
        const end = Math.min(first + layer.planes_per_row, planes);
        const where = `position ${span(stretch.begin, stretch.end - 1)}, plane ${span(first, end - 1)}`;
        const text = `${brief(number(value))} at ${where}${stretch.sampled ? " (sampled)" : ""}`;
        return { x: Math.sqrt((stretch.begin + 1) * (stretch.end + 1)), y: (first + end) / 2, text, stretch, first, end, value };
      }),
    );
    const beforeDatasetsDraw = ({ ctx, scales: { x, y } }) => {
      for (const { stretch, first, end, value } of cells) {
        const [left, right] = [stretch.begin, stretch.end].map((p) => Math.round(x.getPixelForValue(p + 1)));
        const [top, bottom] = [end, first].map((plane) => Math.round(y.getPixelForValue(plane)));
        ctx.fillStyle = shade(Math.log(number(value) / low) / Math.log(high / low));
        ctx.fillRect(left, top, Math.max(right - left, 1), bottom - top);
      }
    };
    const scales = { x: { ...positionAxis(layer), max: layer.context + 1 }, y: axis("plane", { min: 0, max: planes }) };
    figure(parent, name, [line(name, theme.ink, cells, { showLine: false, unlisted: true })], scales, [{ beforeDatasetsDraw }]);
  }
}

function sources(parent, layer) {
  for (const series of inChosenDtype(parent, layer)) {
    const { name, precision, derived } = series;
    const datasets = report.source_names
      .map((source, i) => line(source, theme.palette[i], along(derived.stretches, (s) => onLogScale(s.sources[i]))))
      .filter(({ data }) => data.some(({ y }) => y));
    datasets.push(line("bound", theme.ink, bound(series), { borderDash: DASHED }));
    figure(parent, name === precision ? name : `${name} (${precision})`, datasets, { x: positionAxis(layer), y: logAxis(RELATIVE) });
  }
}

function spectrum(parent, layer) {
  const { periods, unscaled_periods: unscaled, trained_context: trained, kernel } = layer.spectrum;
  const planes = [0, Math.max(periods.length - 1, 1)];
  const byPlane = (values) => values.map((period, x) => ({ x, y: onLogScale(period), where: `plane ${x}` }));
  figure(parent, "Periods", [
    line("as scaled", theme.palette[0], byPlane(periods)),
    line("unscaled", theme.palette[1], byPlane(unscaled), { borderDash: DASHED }),
    level("trained context", trained, planes, { borderDash: DOTTED }),
    level("whole context", layer.context, planes),
  ], { x: axis("plane", { min: 0, max: planes[1] }), y: logAxis("period (tokens)") });

  const band = `${theme.palette[0]}40`;
  const traced = (key) => along(kernel.slice(1), (s) => s[key]).map((point) => ({ ...point, x: point.x - 1 }));
  const marked = (label, colour, peaks) =>
    line(label, colour, peaks.map((peak) => ({ x: peak.distance, y: peak.value })), { showLine: false, pointRadius: 3, pointStyle: "circle", order: -1 });
  figure(parent, "Position kernel", [
    line("mean", theme.palette[0], traced("mean")),
    line("highest", band, traced("most"), { fill: "+1", borderWidth: 0, unlisted: true }),
    line("lowest", band, traced("least"), { borderWidth: 0, unlisted: true }),
    marked("highest peaks", theme.palette[1], layer.spectrum.highest_peaks),
    marked("steepest rises", theme.palette[2], layer.spectrum.aliases),
  ], { x: logAxis("distance Δ (tokens)", { min: 1, max: Math.max(kernel.at(-1).end, 2) }), y: axis("K(Δ) ÷ K(0)", { max: 1 }) });
}

function draw(parent) {
  for (const canvas of parent.querySelectorAll("canvas")) Chart.getChart(canvas).destroy();
  parent.replaceChildren();
  ({ curves, allowed, heat, sources, spectrum })[parent.dataset.kind](parent, report.layers[parent.dataset.layer]);
}

function drawAll() {
  const style = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  theme = { ink: style("ink"), faint: style("faint"), palette: style("palette").split(" ") };
  Chart.defaults.color = theme.faint;
  Chart.defaults.borderColor = style("rule");
  document.querySelectorAll(".charts").forEach(draw);
}

drawAll();
matchMedia("screen and (prefers-color-scheme: dark)").addEventListener("change", drawAll);
