// The front end of gallery.py. One canvas lies behind a grid of buttons, one button for each vector.
import { createElement } from "../dom.js";
import { blendColours } from "./raster.js";
import { interpolateColours, projectPositions } from "./scene.js";
import { easeInOut, FrameView, lookUpColours, observeTraits } from "./shared.js";

const MIN_TILE_COUNT = 8;
const MIN_TILE_WIDTH = 64;
const UNUSED_OPACITY = 0.6;

class GalleryView extends FrameView {
  constructor(model, el) {
    super(model, el);
    this.tileMasks = [];
    this.canvas = createElement("canvas");
    this.buttons = createElement("div", { className: "gda-gallery-buttons" });
    this.area = createElement("div", { className: "gda-gallery-area" }, this.canvas);
    const names = createElement("div", { className: "gda-gallery-names", ariaHidden: true }, createElement("span", {}, "source"), createElement("span", {}, "target"));
    el.append(names, this.area, this.buttons);
    Object.assign(el, { role: "group", ariaLabel: "Basis vectors, source above target" });
    observeTraits(model, ["_selected"], () => this.requestPaint(true), this.signal);
  }

  loadFrame(frame, { time, duration }) {
    const palette = this.getBuffer(frame.palette);
    const rows = frame.rows.map((row) => ({
      ...row,
      positions: this.getBuffer(row.positions),
      colours: lookUpColours(palette, this.getBuffer(row.colours)),
    }));
    const isAnimated = rows.every(({ colours }, index) => colours.length === this.drawnColours?.[index].length);
    Object.assign(this, { rows, startColours: this.drawnColours, startTime: time, duration: isAnimated ? duration : 0 });
  }

  showButtons(vectors) {
    const usedCount = Math.min(...this.rows.map((row) => row.usedCount));
    if (this.buttons.signature !== String([vectors, usedCount])) {
      const createButton = (k) => {
        const isUsed = k <= usedCount;
        const caption = createElement("span", {}, "u", createElement("sub", {}, k), isUsed ? "" : createElement("small", {}, " unused"));
        const title = `Basis vector ${k}${isUsed ? "" : ", which the method does not use"}. Click to enlarge it.`;
        const onclick = () => this.model.send({ event: "click", vector: k });
        return createElement("button", { className: isUsed ? "" : "gda-unused", value: k, title, ariaLabel: title, onclick }, caption);
      };
      this.buttons.replaceChildren(...vectors.map(createButton));
      this.buttons.signature = String([vectors, usedCount]);
    }
    for (const button of this.buttons.children) button.ariaPressed = +button.value === this.model.get("_selected");
  }

  // The tiles of a row have the same geometry, so each pixel's nearest node and coverage are computed once.
  getTileMask(rowIndex, tileSize) {
    const [row, { scale, width }] = [this.rows[rowIndex], this.painter];
    const key = String([this.frame.rows[rowIndex].positions, tileSize, scale]);
    if (this.tileMasks[rowIndex]?.key === key) return this.tileMasks[rowIndex];
    const radius = Math.max((row.relativeNodeSize * Math.min(...tileSize)) / 2, 0.8);
    const points = projectPositions(row, tileSize, { x: 0, y: 0, zoom: 1 }, radius + 2.5).points.map((value) => value * scale - 0.5);
    const [reach, nearest] = [radius * scale + 0.5, new Map()];
    for (let node = 0; node < points.length / 2; node++) {
      const [centreX, centreY] = [points[2 * node], points[2 * node + 1]];
      for (let y = Math.ceil(centreY - reach); y <= centreY + reach; y++) {
        for (let x = Math.ceil(centreX - reach); x <= centreX + reach; x++) {
          const depth = reach - Math.hypot(x - centreX, y - centreY);
          if (depth > (nearest.get(y * width + x)?.depth ?? 0)) nearest.set(y * width + x, { node, depth });
        }
      }
    }
    const nodes = Int32Array.from(nearest.values(), ({ node }) => node);
    const weights = Int32Array.from(nearest.values(), ({ depth }) => 256 * Math.min(depth, 1));
    this.tileMasks[rowIndex] = { key, offsets: Int32Array.from(nearest.keys()), nodes, weights };
    return this.tileMasks[rowIndex];
  }

  paint(time) {
    const { painter, rows, theme } = this;
    const vectors = this.frame.vectors.slice(0, Math.max(MIN_TILE_COUNT, Math.floor(this.size[0] / MIN_TILE_WIDTH)));
    const tileSize = [this.size[0] / vectors.length, this.size[1] / rows.length];
    const progress = this.duration ? easeInOut(Math.min((time - this.startTime) / this.duration, 1)) : 1;
    this.drawnColours = rows.map(({ colours }, index) => interpolateColours(this.startColours?.[index], colours, progress));
    this.showButtons(vectors);
    painter.clear(theme.surface);
    for (const [rowIndex, row] of rows.entries()) {
      const { offsets, nodes, weights } = this.getTileMask(rowIndex, tileSize);
      const [colours, nodeCount] = [this.drawnColours[rowIndex], row.positions.length / 2];
      for (const [column, k] of vectors.entries()) {
        const origin = Math.floor(rowIndex * tileSize[1] * painter.scale) * painter.width + Math.floor(column * tileSize[0] * painter.scale);
        const opacity = k <= row.usedCount ? 1 : UNUSED_OPACITY;
        for (let index = 0; index < offsets.length; index++) {
          painter.pixels[origin + offsets[index]] = blendColours(theme.surface, colours[column * nodeCount + nodes[index]], (opacity * weights[index]) | 0);
        }
      }
    }
    painter.copyTo(this.canvas);
    this.el.dataset.vectors = vectors.length;
    return progress < 1;
  }
}

export function renderGallery({ model, el }) {
  const view = new GalleryView(model, el);
  return view.start(view.area);
}

export default { render: renderGallery };
