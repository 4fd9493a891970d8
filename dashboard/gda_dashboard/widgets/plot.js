// The front end of plot.py.
const TYPED_ARRAYS = { f4: Float32Array, f8: Float64Array, i4: Int32Array, u1: Uint8Array };
const BASE_FONT = 14;
// The mean width of a character in em, in a wide font.
const CHARACTER_WIDTH = 0.56;
// A plotly paint blocks the page for several frames, so it waits until the canvases have been idle this long.
const CANVAS_IDLE_MS = 90;

// The served page preloads plotly.js. In a notebook, the first plot requests it from the Jupyter kernel.
function loadPlotly(model) {
  window.gdaPlotly ??= new Promise((resolve) => {
    model.on("msg:custom", (_message, [bytes]) => {
      const script = document.createElement("script");
      script.src = URL.createObjectURL(new Blob([bytes], { type: "text/javascript" }));
      script.onload = () => resolve(window.Plotly);
      document.head.append(script);
    });
    model.send({ event: "library" });
  });
  return window.gdaPlotly;
}

function decodeArrays(value) {
  if (Array.isArray(value)) return value.map(decodeArrays);
  if (value === null || typeof value !== "object") return value;
  if (!(value.bytes instanceof DataView)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, decodeArrays(item)]));
  }
  const { buffer, byteOffset, byteLength } = value.bytes;
  const flat = new TYPED_ARRAYS[value.dtype](buffer.slice(byteOffset, byteOffset + byteLength));
  const [rows, columns] = value.shape;
  return columns ? Array.from({ length: rows }, (_, row) => flat.subarray(row * columns, (row + 1) * columns)) : flat;
}

const isList = (value) => Array.isArray(value) || ArrayBuffer.isView(value);
const areEqual = (a, b) =>
  isList(a) && isList(b) ? a.length === b.length && a.every((item, i) => areEqual(item, b[i])) : Object.is(a, b);

// Plotly skips its work on an array, a template or `meta` only if it is identical (===) to the previous one.
function reuseArrays(current, previous) {
  for (const [key, value] of Object.entries(current)) {
    if (isList(value)) current[key] = areEqual(value, previous?.[key]) ? previous[key] : value;
    else if (value && typeof value === "object") reuseArrays(value, previous?.[key]);
  }
}

// Serialize a figure without the contents of its data arrays and shapes.
const serializeStructure = (data, layout) =>
  JSON.stringify([{ ...layout, shapes: layout.shapes.length }, data.map((trace) => JSON.stringify(trace, replaceListWithLength))]);
const replaceListWithLength = (_, value) => (isList(value) ? value.length : value);

// Return `text` without the axis name, if that and the legend after it exceed `maxLength`. See `make_small_chart`.
function shortenAxisTitle(text, maxLength) {
  const firstLine = text.split("<br>")[0].replace(/<[^>]*>/g, "");
  return firstLine.length > maxLength ? text.replace(/^[^<]* {2}(?=<span)/, "") : text;
}

// Keep evenly spaced ticks of `axis`, at most `maxCount`. Plotly lets the labels of listed ticks overlap.
function thinTicks(axis, maxCount) {
  const stride = Math.ceil(axis.tickvals.length / Math.max(maxCount, 2));
  for (const key of ["tickvals", "ticktext"]) axis[key] &&= axis[key].filter((_, index) => index % stride === 0);
}

// Plotly centres the x axis title on the axis, and clips what then extends past the figure.
function shiftAxisTitle(graph) {
  const title = graph.querySelector(".g-xtitle");
  if (!title) return;
  const { x, width } = title.getBBox();
  title.style.translate = `${Math.min(graph.clientWidth - 4 - x - width, 0)}px`;
}

// Scale fonts and margins with the page's font size, so that projector mode applies to figures.
export function fitFigure(layout, viewport) {
  const base = layout.template.layout;
  const font = Math.round(Math.min(viewport.font, viewport.width / viewport.minCharacters));
  base.font.size = font;
  base.title.font = { size: font * Math.max(1.1 * viewport.marginScale, 1) };
  // Plotly shrinks a label to fit its bar. Where the font must not shrink, neither must the label.
  base.uniformtext = { mode: "show", minsize: viewport.minCharacters > 1 ? 0 : font };
  for (const axis of [base.xaxis, base.yaxis]) axis.title.font.size = font;
  for (const margin of [base.margin, base.title.pad, layout.margin ?? {}]) {
    for (const side of "lrtb") if (side in margin) margin[side] = Math.round((margin[side] * font * viewport.marginScale) / BASE_FONT);
  }
  const { xaxis, yaxis } = layout;
  if (xaxis?.title?.text) xaxis.title.text = shortenAxisTitle(xaxis.title.text, viewport.width / (CHARACTER_WIDTH * font));
  // The title and the x axis' labels take about four lines.
  const lineCount = viewport.height / font - 4 - (xaxis?.title?.text?.split("<br>").length ?? 0);
  if (yaxis?.tickvals) thinTicks(yaxis, Math.floor(lineCount));
  Object.assign(layout, { width: viewport.width, height: viewport.height });
}

function makeConfig(Plotly, name) {
  const makeDownloadButton = (format, scale) => ({
    name: `Download as ${format.toUpperCase()}`,
    icon: format === "png" ? Plotly.Icons.camera : Plotly.Icons.disk,
    click: (graph) => Plotly.downloadImage(graph, { format, scale, filename: name }),
  });
  return {
    displaylogo: false,
    showSendToCloud: false,
    showTips: false,
    typesetMath: false,
    modeBarButtonsToRemove: ["toImage", "select2d", "lasso2d", "autoScale2d", "zoomIn2d", "zoomOut2d"],
    modeBarButtonsToAdd: [makeDownloadButton("png", 3), makeDownloadButton("svg", 1)],
  };
}

function getEventPoint(event) {
  const point = event.points?.[0];
  if (!point) return { trace: null, x: event.xvals?.[0], y: event.yvals?.[0] };
  const { curveNumber: trace, pointNumber: index, x, y, customdata: custom } = point;
  return { trace, index, x, y, custom: isList(custom) ? Array.from(custom) : custom };
}

function addPointerListeners(graph, tooltip, model) {
  const { click, hover } = model.get("_options");
  let lastHoverJson = "null";
  let pressed;
  if (click) {
    graph.on("plotly_click", (event) => graph.layout.scene || model.send({ event: "click", point: getEventPoint(event) }));
    // In 3-D, plotly fires click events repeatedly while the view is rotated.
    graph.addEventListener("pointerdown", ({ x, y }) => (pressed = { x, y, point: JSON.parse(lastHoverJson) }), true);
    graph.addEventListener("pointerup", ({ x, y }) => {
      const isClick = pressed?.point && Math.hypot(x - pressed.x, y - pressed.y) < 4;
      if (graph.layout.scene && isClick) model.send({ event: "click", point: pressed.point });
    });
  }
  if (!hover) return;
  const reportHover = (point) => {
    tooltip.hidden = !point;
    if (JSON.stringify(point) !== lastHoverJson) model.send({ event: "hover", point });
    lastHoverJson = JSON.stringify(point);
  };
  graph.on("plotly_hover", (event) => reportHover(getEventPoint(event)));
  graph.on("plotly_unhover", () => reportHover(null));
  graph.addEventListener("pointerleave", () => reportHover(null));
  graph.addEventListener("pointermove", ({ clientX, clientY }) => {
    const { left, top, width, height } = graph.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    const getTranslation = (offset, extent) => (offset > extent / 2 ? "calc(-100% - 14px)" : "14px");
    tooltip.style.cssText = `left: ${x}px; top: ${y}px; translate: ${getTranslation(x, width)} ${getTranslation(y, height)}`;
  });
}

export const measureViewport = (el) => ({
  width: el.clientWidth,
  height: el.clientHeight,
  font: parseFloat(getComputedStyle(el).fontSize),
  minCharacters: parseFloat(getComputedStyle(el).getPropertyValue("--min-characters")) || 19,
  marginScale: parseFloat(getComputedStyle(el).getPropertyValue("--margin-scale")) || 1,
});

// On a slow machine a frame outlasts CANVAS_IDLE_MS, so a frame must also pass without a change.
// During a canvas animation, only one plot paints in each frame.
async function waitForIdleCanvases() {
  for (;;) {
    const changeTime = window.gdaLastFrameTime;
    const time = await new Promise(requestAnimationFrame);
    const isChanging = changeTime !== window.gdaLastFrameTime || performance.now() - changeTime < CANVAS_IDLE_MS;
    if (isChanging || (window.gdaLastPlotTime === time && document.querySelector("[data-animating]"))) continue;
    window.gdaLastPlotTime = time;
    return;
  }
}

function render({ model, el }) {
  const graph = el.appendChild(document.createElement("div"));
  const tooltip = el.appendChild(Object.assign(document.createElement("div"), { className: "gda-hover", hidden: true }));
  const loading = loadPlotly(model);
  let config, viewport, drawnStructure;
  let stale = false;

  async function paint(Plotly) {
    const { data, layout } = decodeArrays(model.get("_frame"));
    viewport ??= measureViewport(graph);
    if (!layout || !viewport.width || !viewport.height) return;
    fitFigure(layout, viewport);
    layout.shapes = [...(layout.shapes ?? []), ...decodeArrays(model.get("_overlay_shapes"))];
    // If Plotly redraws a layout while the x and y arrays are unchanged, it keeps the markers' old colours too.
    const before = drawnStructure;
    drawnStructure = serializeStructure(data, layout);
    if (drawnStructure === before) for (const [i, trace] of data.entries()) reuseArrays(trace, graph.data[i]);
    for (const key of ["template", "meta"]) {
      if (JSON.stringify(layout[key]) === JSON.stringify(graph.layout?.[key])) layout[key] = graph.layout?.[key];
    }
    el.setAttribute("aria-label", layout.title?.text?.replace(/<[^>]*>/g, "") || model.get("_options").name);
    // Plotly would otherwise capture a swipe, and the page could not be scrolled over a chart.
    if (matchMedia("(pointer: coarse)").matches && !layout.scene) layout.dragmode = false;
    const first = !config;
    config ??= makeConfig(Plotly, model.get("_options").name);
    await Plotly.react(graph, data, layout, config);
    shiftAxisTitle(graph);
    if (first) addPointerListeners(graph, tooltip, model);
  }

  // Requests during a pending paint are coalesced: frames are dropped, never queued.
  async function requestPaint() {
    stale = true;
    if ("pending" in el.dataset) return;
    el.dataset.pending = "";
    try {
      const Plotly = await loading;
      while (stale) {
        await waitForIdleCanvases();
        stale = false;
        await paint(Plotly);
      }
    } finally {
      delete el.dataset.pending;
    }
  }

  el.setAttribute("role", "figure");
  model.on("change:_frame", requestPaint);
  model.on("change:_overlay_shapes", requestPaint);
  model.on("change:_tooltip", () => (tooltip.innerHTML = model.get("_tooltip")));
  const resizeObserver = new ResizeObserver(() => {
    const before = viewport;
    viewport = measureViewport(graph);
    if (JSON.stringify(before) !== JSON.stringify(viewport)) requestPaint();
  });
  resizeObserver.observe(el);
  requestPaint();
  return () => {
    resizeObserver.disconnect();
    loading.then((Plotly) => Plotly.purge(graph));
  };
}

export default { render };
