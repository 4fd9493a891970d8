// The front end of graph_view.py.
import { createElement } from "../dom.js";
import { addKeyboardGestures, addPointerGestures, findNearestEdge, findNearestPoint } from "./gestures.js";
import { formatColour } from "./raster.js";
import { createTransition, drawScene, loadScene, PRUNED_LEVEL, projectPositions } from "./scene.js";
import { FrameView, observeTraits, updateGroup } from "./shared.js";
import { createImageUrl, downloadView } from "./svg.js";

const REFERENCE_HEIGHT = 400;
const MAX_ZOOM = 2000;
const HOVER_REPORT_DELAY_MS = 40;
const KEYBOARD_HELP = "Up and down arrows move between nodes, Enter selects one, and plus, minus and 0 zoom.";

export class GraphView extends FrameView {
  constructor(model, el) {
    super(model, el);
    Object.assign(this, { camera: { x: 0, y: 0, zoom: 1 }, hoveredNode: null, showsThumbnails: true });
    const createText = (name) => createElement("div", { className: `gda-view-text gda-view-${name}` });
    this.texts = Object.fromEntries(["title", "markers", "legend", "note"].map((name) => [name, createText(name)]));
    [this.canvas, this.overlay] = [createElement("canvas"), createElement("canvas")];
    this.area = createElement("div", { className: "gda-view-area", tabIndex: 0, role: "application", ariaRoleDescription: "graph", ariaDescription: KEYBOARD_HELP }, this.canvas, this.overlay);
    this.area.dataset.lmSuppressShortcuts = true;
    this.tooltip = createElement("div", { className: "gda-hover", hidden: true });
    this.announcement = createElement("div", { className: "gda-view-announcement", ariaLive: "polite" });
    const { title, markers, legend, note } = this.texts;
    this.header = createElement("header", {}, title, markers);
    el.append(this.header, this.area, legend, note, this.createToolbar(), this.tooltip, this.announcement);
    el.role = "figure";
    // Scripts and tests read `points`, the pixel coordinates of the drawn nodes.
    el.view = this;
    addPointerGestures(this.area, this);
    addKeyboardGestures(this.area, this);
    observeTraits(model, ["_highlights"], () => this.drawOverlay(), this.signal);
    observeTraits(model, ["_lasso"], () => this.showLasso(model.get("_lasso")), this.signal);
    this.group.addEventListener("hover", () => this.drawOverlay(), { signal: this.signal });
  }

  createToolbar() {
    const createButton = (name, textContent, title, onclick) => createElement("button", { className: `gda-view-${name}`, textContent, title, onclick });
    const selectTool = (tool) => {
      this.tool = this.tool === tool ? null : tool;
      for (const name of ["pan", "lasso"]) this.buttons[name].ariaPressed = this.tool === name;
      this.area.dataset.tool = this.tool ?? "";
    };
    const toggleThumbnails = () => {
      this.buttons.images.ariaPressed = this.showsThumbnails = !this.showsThumbnails;
      this.requestPaint(true);
    };
    this.buttons = {
      reset: createButton("reset", "Zoom out", "Shows the whole graph (double-click)", () => this.resetZoom()),
      pan: createButton("pan", "Pan", "A drag moves the view (Alt and drag)", () => selectTool("pan")),
      lasso: createButton("lasso", "Lasso", "A drag selects nodes (Shift and drag)", () => selectTool("lasso")),
      images: createButton("images", "Images", "Shows thumbnails where there is room", toggleThumbnails),
      png: createButton("png", "PNG", "Download as PNG", () => this.download("png")),
      svg: createButton("svg", "SVG", "Download as SVG", () => this.download("svg")),
    };
    for (const name of ["pan", "lasso", "images"]) this.buttons[name].ariaPressed = name === "images";
    return createElement("div", { className: "gda-view-toolbar" }, ...Object.values(this.buttons));
  }

  download(format, filename = this.model.get("_options").name) {
    // An export has the light theme. It is drawn synchronously, so the page never shows that theme.
    this.el.classList.add("gda-light-theme");
    this.readTheme();
    const draw = (painter) => this.draw(painter, this.getScene(Infinity));
    const downloading = downloadView(this.el, this.area, draw, this.theme.surface, filename, format);
    this.el.classList.remove("gda-light-theme");
    this.readTheme();
    return downloading;
  }

  loadFrame(frame, timing) {
    const end = loadScene(frame, (key) => this.getBuffer(key));
    if (frame.layout !== this.frame?.layout) {
      this.camera = { x: 0, y: 0, zoom: 1 };
      if (this.hoveredNode >= end.flags.length) this.hoverNode(null);
    }
    this.getScene = createTransition(this.scene, end, timing);
    const loadPart = (part) => Object.fromEntries(Object.entries(part).map(([name, key]) => [name, this.getBuffer(key)]));
    this.cardRows = frame.card?.rows.map(([name, parts]) => [name, parts.map(loadPart)]);
    this.ids = this.getBuffer(frame.ids);
    if (end.flags.length !== this.scene?.flags.length) this.showLasso(this.model.get("_lasso"), end);
    this.showTexts(frame);
    this.buttons.images.hidden = !frame.images;
  }

  showTexts(frame) {
    const { title, markers, legend, note } = this.texts;
    // Python escapes the users' text in these strings.
    for (const [element, html] of [[title, frame.title], [markers, this.getBuffer(frame.markerLegend)], [legend, this.getBuffer(frame.legend)]]) {
      if (element.html !== html) element.innerHTML = element.html = html;
    }
    if (note.textContent !== frame.note) note.textContent = frame.note;
    for (const line of [this.header, legend, note]) line.style.setProperty("--characters", line.textContent.length + 2);
    this.el.ariaLabel = title.textContent;
    this.area.ariaLabel = `${title.textContent}, iteration ${frame.iteration}: ${frame.summary}`;
  }

  draw(painter, scene) {
    const { size, camera, theme, lassoMask } = this;
    const scale = Math.max(0.7, Math.min(size[0] / 1.1, size[1]) / REFERENCE_HEIGHT);
    const baseRadius = (scale * scene.frame.nodeSize) / 2;
    const radius = Math.max(baseRadius, Math.min(baseRadius * Math.sqrt(camera.zoom), 5 * scale));
    const thumbnailSize = this.showsThumbnails && scene.images ? Math.round(scale * Math.min(22 * camera.zoom ** 0.3, 44)) : 0;
    const { points, unit } = projectPositions(scene, size, camera, Math.max(baseRadius + 7, scene.images ? 13 * scale : 0));
    const thumbnails = drawScene(painter, scene, { points, size, radius, theme, thumbnailSize, lassoMask });
    return { points, unit, radius, thumbnails, thumbnailSize };
  }

  paint(time) {
    const scene = this.getScene(time);
    Object.assign(this, { scene }, this.draw(this.painter, scene));
    this.painter.copyTo(this.canvas);
    this.drawOverlay();
    this.showTooltip();
    this.buttons.reset.hidden = this.camera.zoom === 1;
    this.el.toggleAttribute("data-zoomed", this.camera.zoom > 1);
    Object.assign(this.el.dataset, { nodes: scene.flags.length, edges: scene.keptCount, prunedEdges: scene.prunedCount });
    return scene.isAnimating;
  }

  getPoint(node) {
    return [this.points[2 * node], this.points[2 * node + 1]];
  }

  // Draw the selection, the hovered node and the outline of a drag.
  drawOverlay() {
    if (!this.points) return;
    const { overlay, theme, scene } = this;
    const { nodeSet, selection, hover } = this.model.get("_highlights");
    const sharedHover = this.group.hover?.nodeSet === nodeSet ? [this.group.hover.node] : hover;
    const highlights = [[selection, theme.accent], [sharedHover, theme.ink]].filter(([nodes]) => nodes?.every((node) => node < scene.flags.length));
    this.el.dataset.highlights = highlights.map(([nodes]) => nodes.join(":")).join(" ");
    overlay.hidden = !highlights.length && !this.outline;
    if (overlay.hidden) return;
    Object.assign(overlay, { width: this.painter.width, height: this.painter.height });
    const context = overlay.getContext("2d");
    context.scale(this.painter.scale, this.painter.scale);
    const strokePath = (colour, lineWidth, addPath) => {
      Object.assign(context, { strokeStyle: formatColour(colour), lineWidth }).beginPath();
      addPath();
      context.stroke();
    };
    const addEdge = (a, b) => {
      context.moveTo(...this.getPoint(a));
      context.lineTo(...this.getPoint(b));
    };
    for (const [[node, neighbor], colour] of highlights) {
      if (neighbor !== undefined) {
        strokePath(colour, 4, () => addEdge(node, neighbor));
        continue;
      }
      strokePath(colour, 1.5, () => {
        const { endpoints, levels } = scene;
        for (let index = endpoints.indexOf(node); index >= 0; index = endpoints.indexOf(node, index + 1)) {
          if (levels[index >> 1] % PRUNED_LEVEL) addEdge(node, endpoints[index ^ 1]);
        }
      });
      strokePath(colour, 3, () => context.arc(...this.getPoint(node), 12, 0, 2 * Math.PI));
    }
    if (!this.outline) return;
    context.setLineDash([5, 3]);
    strokePath(theme.accent, 1.5, () => {
      for (const point of this.outline) context.lineTo(...point);
      context.closePath();
    });
  }

  showOutline(outline) {
    this.outline = outline;
    this.drawOverlay();
  }

  showTooltip() {
    const { tooltip, hoveredNode: node, scene } = this;
    tooltip.hidden = node === null || !this.cardRows;
    if (tooltip.hidden) return;
    const formatPart = ({ codes, texts, values }) => (values ? String(+values[node].toPrecision(3)) : texts[codes[node]]);
    const rows = this.cardRows.map(([name, parts]) => [name, parts.map(formatPart)]).filter(([, texts]) => !texts.includes(null));
    const heading = `${scene.frame.card.heading} ${this.ids?.[node] ?? node}`;
    const signature = JSON.stringify([heading, rows, scene.frame.images]);
    if (tooltip.signature !== signature) {
      const facts = createElement("dl", { className: "gda-facts" }, ...rows.flatMap(([name, texts]) => [createElement("dt", {}, name), createElement("dd", {}, texts.join(""))]));
      const images = scene.images ? [createElement("img", { alt: "The node's image", src: createImageUrl(scene.images, scene.frame.imageShape, node) })] : [];
      tooltip.replaceChildren(createElement("div", { className: "gda-node" }, ...images, createElement("div", {}, createElement("b", {}, heading), facts)));
      Object.assign(tooltip, { signature, summary: [heading, ...rows.map(([name, texts]) => `${name} ${texts.join("")}`)].join(", ") });
    }
    const [x, y] = this.getPoint(node);
    const getTranslation = (offset, extent) => (offset > extent / 2 ? "calc(-100% - 14px)" : "14px");
    tooltip.style.cssText = `left: ${x}px; top: ${y + this.area.offsetTop}px; translate: ${getTranslation(x, this.size[0])} ${getTranslation(y, this.size[1])}`;
  }

  findNode(x, y, tolerance = 3) {
    const isUnderPointer = (node) => this.getPoint(node).every((value, axis) => Math.abs(value - [x, y][axis]) <= this.thumbnailSize / 2);
    return findNearestPoint(this.points, x, y, 1.5) ?? this.thumbnails.find(isUnderPointer) ?? findNearestPoint(this.points, x, y, this.radius + tolerance);
  }

  hoverNode(node) {
    if (node === this.hoveredNode) return;
    this.hoveredNode = node;
    updateGroup(this.group, "hover", node === null ? null : { nodeSet: this.model.get("_highlights").nodeSet, node });
    this.showTooltip();
    clearTimeout(this.hoverTimer);
    this.hoverTimer = setTimeout(() => this.model.send({ event: "hover", nodes: node === null ? [] : [node] }), HOVER_REPORT_DELAY_MS);
  }

  // Hover over `node` from the keyboard: bring it into view, and announce it.
  focusNode(node) {
    const [x, y] = this.getPoint(node);
    if (x < 0 || y < 0 || x > this.size[0] || y > this.size[1]) this.panBy(this.size[0] / 2 - x, this.size[1] / 2 - y);
    this.hoverNode(node);
    this.announcement.textContent = this.tooltip.summary ?? `Node ${node}`;
  }

  clickAt(x, y, isTouch) {
    const node = this.findNode(x, y, isTouch ? 12 : 3);
    if (isTouch) this.hoverNode(node);
    const nodes = node === null ? (findNearestEdge(this.points, this.scene, x, y, isTouch ? 12 : 6) ?? []) : [node];
    if (!nodes.length && this.lassoMask) this.setLasso([]);
    this.model.send({ event: "click", nodes });
  }

  setLasso(nodes) {
    this.showLasso(nodes);
    this.model.send({ event: "lasso", nodes });
  }

  showLasso(nodes, scene = this.scene) {
    this.lassoMask = nodes?.length && scene ? new Uint8Array(scene.flags.length) : null;
    if (this.lassoMask) for (const node of nodes) this.lassoMask[node] = 1;
    this.requestPaint(true);
  }

  setCamera(x, y, zoom) {
    const clip = (value, limit) => Math.min(Math.max(value, -limit), limit);
    this.unit *= zoom / this.camera.zoom;
    this.camera = zoom > 1 ? { x: clip(x, this.scene.extent[0]), y: clip(y, this.scene.extent[1]), zoom } : { x: 0, y: 0, zoom: 1 };
    this.requestPaint(true);
  }

  panBy(dx, dy) {
    this.setCamera(this.camera.x - dx / this.unit, this.camera.y + dy / this.unit, this.camera.zoom);
  }

  // Multiply the zoom by `factor`. The pixel (x, y) stays fixed, or moves to the centre if `centres`.
  zoomAt(x, y, factor, centres = false) {
    const { camera, size, unit } = this;
    const zoom = Math.min(Math.max(camera.zoom * factor, 1), MAX_ZOOM);
    const shift = (centres ? 1 : 1 - camera.zoom / zoom) / unit;
    this.setCamera(camera.x + (x - size[0] / 2) * shift, camera.y - (y - size[1] / 2) * shift, zoom);
  }

  zoomToBox([x0, y0], [x1, y1]) {
    const factor = Math.min(this.size[0] / Math.abs(x1 - x0), this.size[1] / Math.abs(y1 - y0));
    this.zoomAt((x0 + x1) / 2, (y0 + y1) / 2, Math.min(factor, 40), true);
  }

  resetZoom() {
    if (this.scene) this.setCamera(0, 0, 1);
  }
}

export function renderGraphView({ model, el }) {
  const view = new GraphView(model, el);
  return view.start(view.area);
}

export default { render: renderGraphView };
