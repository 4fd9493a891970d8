// What the player's widgets share: the playhead, the frame buffers, theme colours and the paint loop.
import { createElement } from "../dom.js";
import { RasterPainter } from "./raster.js";

const BUFFER_TYPES = { u1: Uint8Array, u2: Uint16Array, u4: Uint32Array, f4: Float32Array };
const CHUNK_COUNT = 8; // as in frames.py
const MAX_PIXEL_RATIO = 2;
// Frames that follow each other within this time are a scrub, and are not animated.
const SCRUB_INTERVAL_MS = 100;
const STEP_DURATION_MS = 240;
// The properties of .gda-theme-probe that resolve each colour.
const THEME_PROPERTIES = {
  ink: "color",
  surface: "backgroundColor",
  edge: "borderTopColor",
  pruned: "borderRightColor",
  accent: "borderBottomColor",
};

export const prefersReducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
export const easeInOut = (progress) => progress * progress * (3 - 2 * progress);

// The widgets of one page share a group. Its `playhead` overrides their `_index` until Python has caught up.
export function getGroup(model) {
  const name = model.get("_options").group;
  window.gdaGroups ??= {};
  window.gdaGroups[name] ??= Object.assign(new EventTarget(), { playhead: null, hover: null });
  return window.gdaGroups[name];
}

export function updateGroup(group, name, value) {
  group[name] = value;
  group.dispatchEvent(new Event(name));
}

// Listen to the traits `names` of `model` until `signal` aborts.
export function observeTraits(model, names, listener, signal) {
  for (const name of names) {
    model.on(`change:${name}`, listener);
    signal.addEventListener("abort", () => model.off?.(`change:${name}`, listener));
  }
}

// anywidget's views read their CSS classes once, and ignore later changes.
export function syncClasses(model, el, signal) {
  let classes = model.get("_dom_classes") ?? [];
  const replaceClasses = () => {
    el.classList.remove(...classes);
    classes = model.get("_dom_classes");
    el.classList.add(...classes);
  };
  observeTraits(model, ["_dom_classes"], replaceClasses, signal);
}

// Return the packed colour of each of `indices` in `palette`, which holds RGB bytes.
export function lookUpColours(palette, indices) {
  const colours = new Int32Array(indices.length);
  for (let index = 0; index < indices.length; index++) {
    const offset = 3 * indices[index];
    colours[index] = palette[offset] | (palette[offset + 1] << 8) | (palette[offset + 2] << 16);
  }
  return colours;
}

// The base of the canvas widgets. A subclass implements `loadFrame(frame, timing)`, and `paint(time)`, which draws
// with `painter` and returns whether an animation continues.
export class FrameView {
  constructor(model, el) {
    Object.assign(this, { model, el, group: getGroup(model), buffers: new Map(), paintCount: 0, stepTime: -Infinity });
    this.controller = new AbortController();
    this.signal = this.controller.signal;
    this.probe = el.appendChild(createElement("i", { className: "gda-theme-probe", hidden: true }));
  }

  // Start painting into `area`, and return the function that stops it.
  start(area) {
    const { model, signal } = this;
    const invalidate = () => this.requestPaint();
    const updateTheme = () => this.size && this.readTheme() && this.requestPaint(true);
    observeTraits(model, ["_frames", "_index"], invalidate, signal);
    observeTraits(model, ["_frames"], () => this.evictBuffers(), signal);
    syncClasses(model, this.el, signal);
    this.group.addEventListener("playhead", invalidate, { signal });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", updateTheme, { signal });
    const resizeObserver = new ResizeObserver(([{ contentRect }]) => {
      this.size = contentRect.width && contentRect.height ? [contentRect.width, contentRect.height] : null;
      this.readTheme();
      this.requestPaint(true);
    });
    resizeObserver.observe(area);
    const themeObserver = new MutationObserver(updateTheme);
    for (const element of [document.documentElement, document.body]) themeObserver.observe(element, { attributes: true });
    themeObserver.observe(document.body, { attributeFilter: ["data-theme"], subtree: true });
    return () => {
      this.controller.abort();
      resizeObserver.disconnect();
      themeObserver.disconnect();
    };
  }

  // Read the theme's colours, and return whether they changed.
  readTheme() {
    const style = getComputedStyle(this.probe);
    const texts = Object.values(THEME_PROPERTIES).map((property) => style[property]);
    if (String(texts) === this.themeText) return false;
    const context = createElement("canvas").getContext("2d", { willReadFrequently: true });
    for (const [x, text] of texts.entries()) Object.assign(context, { fillStyle: text }).fillRect(x, 0, 1, 1);
    const colours = new Int32Array(context.getImageData(0, 0, texts.length, 1).data.buffer);
    this.theme = Object.fromEntries(Object.keys(THEME_PROPERTIES).map((name, index) => [name, colours[index]]));
    this.themeText = String(texts);
    return true;
  }

  getChunks() {
    return Array.from({ length: CHUNK_COUNT }, (_, index) => this.model.get(`_chunk_${index}`)).filter((chunk) => chunk?.ranges);
  }

  // Return the typed array or the JSON value of the buffer `key`.
  getBuffer(key) {
    if (key && !this.buffers.has(key)) {
      const { ranges, bytes } = this.getChunks().find(({ ranges }) => key in ranges);
      const content = bytes.buffer.slice(...ranges[key].map((offset) => bytes.byteOffset + offset));
      const Type = BUFFER_TYPES[key.split(":")[0]];
      this.buffers.set(key, Type ? new Type(content) : JSON.parse(new TextDecoder().decode(content)));
    }
    return this.buffers.get(key);
  }

  evictBuffers() {
    const chunks = this.getChunks();
    for (const key of this.buffers.keys()) if (!chunks.some(({ ranges }) => key in ranges)) this.buffers.delete(key);
  }

  // Return the index of the frame at the playhead, or Python's index if that frame has not arrived.
  getFrameIndex() {
    const { count, descriptions } = this.model.get("_frames");
    const { playhead } = this.group;
    const index = playhead && (playhead.isLast ? count - 1 : Math.min(playhead.index, count - 1));
    return descriptions?.[index] ? index : this.model.get("_index");
  }

  // Paint on the next animation frame, if the frame has changed or `isStale`.
  requestPaint(isStale = false) {
    this.isStale ||= isStale;
    if (!this.isAnimating) this.el.dataset.pending = "";
    this.paintRequest ??= requestAnimationFrame((time) => {
      this.paintRequest = null;
      delete this.el.dataset.pending;
      if (this.size && !this.signal.aborted) this.update(time);
    });
  }

  update(time) {
    const index = this.getFrameIndex();
    const { descriptions, version } = this.model.get("_frames");
    const frame = descriptions?.[index];
    if (!frame) return;
    const frameText = JSON.stringify(frame);
    if (frameText !== this.frameText) {
      const isStep = version === this.version && index !== this.index;
      const isScrub = isStep && time - this.stepTime < SCRUB_INTERVAL_MS;
      const stepDuration = Math.min(this.group.playhead?.stepDuration ?? Infinity, STEP_DURATION_MS);
      const canAnimate = !!this.frame && !prefersReducedMotion();
      if (isStep) this.stepTime = time;
      // Plots wait until the canvases have been idle briefly: see plot.js.
      if (this.frame) window.gdaLastFrameTime = performance.now();
      this.loadFrame(frame, { time, isStep, canAnimate, duration: isStep && canAnimate && !isScrub ? stepDuration : 0 });
      Object.assign(this, { frame, frameText, isStale: true });
    }
    Object.assign(this, { index, version });
    if (!this.isStale) return;
    this.isStale = false;
    const painterKey = [...this.size, Math.min(devicePixelRatio, MAX_PIXEL_RATIO)];
    if (String(painterKey) !== this.painterKey) [this.painter, this.painterKey] = [new RasterPainter(...painterKey), String(painterKey)];
    this.isAnimating = this.paint(time);
    this.el.toggleAttribute("data-animating", this.isAnimating);
    Object.assign(this.el.dataset, { iteration: frame.iteration, paints: ++this.paintCount });
    if (this.isAnimating) this.requestPaint(true);
  }
}
