// Export of a view as SVG or PNG. The selection and the hover are on a separate canvas, and are never exported.
import { createElement } from "../dom.js";
import { CIRCLE, DIAMOND, formatColour, getImagePixel, RasterPainter, SQUARE, STAR_INNER_RADIUS } from "./raster.js";

const PNG_SCALE = 3;
const formatNumber = (value) => +value.toFixed(2);

function createSvgElement(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, typeof value === "number" ? formatNumber(value) : value);
  element.append(...children);
  return element;
}

export function createImageUrl(images, shape, node) {
  const painter = new RasterPainter(shape[1], shape[0], 1);
  for (const index of painter.pixels.keys()) painter.pixels[index] = getImagePixel(images, shape, node, Math.floor(index / shape[1]), index % shape[1]);
  const canvas = createElement("canvas");
  painter.copyTo(canvas);
  return canvas.toDataURL();
}

// Implements the drawing methods of RasterPainter.
class SvgPainter {
  constructor(element) {
    this.add = (tag, attributes) => element.append(createSvgElement(tag, attributes));
  }

  clear() {}

  drawLine(x1, y1, x2, y2, colour, opacity, lineWidth) {
    this.add("line", { x1, y1, x2, y2, stroke: formatColour(colour), "stroke-opacity": opacity.toFixed(3), "stroke-width": lineWidth });
  }

  drawMarker(x, y, radius, shape, colour, opacity, lineWidth = 0) {
    const style = lineWidth ? { fill: "none", stroke: formatColour(colour), "stroke-width": lineWidth } : { fill: formatColour(colour) };
    if (opacity < 1) style.opacity = opacity;
    if (shape === CIRCLE) return this.add("circle", { cx: x, cy: y, r: radius, ...style });
    const radii = { [SQUARE]: Array(4).fill(0.9 * Math.SQRT2), [DIAMOND]: Array(4).fill(1.25) }[shape] ?? Array(5).fill([1, STAR_INNER_RADIUS]).flat();
    const corners = radii.map((factor, index) => {
      const angle = (2 * Math.PI * (index + (shape === SQUARE ? 0.5 : 0))) / radii.length;
      return [x + factor * radius * Math.sin(angle), y - factor * radius * Math.cos(angle)].map(formatNumber);
    });
    this.add("polygon", { points: corners.join(" "), ...style });
  }

  drawImage(x, y, size, images, shape, node) {
    this.add("image", { x: x - size / 2, y: y - size / 2, width: size, height: size, href: createImageUrl(images, shape, node) });
  }
}

// Return each word of the title and the legends, with its position and style on screen.
function listWords(el) {
  const origin = el.getBoundingClientRect();
  return [...el.querySelectorAll(".gda-view-text")].flatMap((container) => {
    const [walker, range, words] = [document.createTreeWalker(container, NodeFilter.SHOW_TEXT), new Range(), []];
    while (walker.nextNode()) {
      const { color, fontSize, fontWeight, fontFamily } = getComputedStyle(walker.currentNode.parentElement);
      for (const { 0: text, index } of walker.currentNode.data.matchAll(/\S+/g)) {
        range.setStart(walker.currentNode, index);
        range.setEnd(walker.currentNode, index + text.length);
        const { left, bottom, height } = range.getBoundingClientRect();
        words.push({ text, x: left - origin.left, y: bottom - 0.2 * height - origin.top, color, fontSize, fontWeight, fontFamily });
      }
    }
    return words;
  });
}

// Download the view `el` as `format`. `draw(painter)` draws the content of its canvas `area`.
export async function downloadView(el, area, draw, surface, filename, format) {
  const [box, { left, top, width, height }] = [el.getBoundingClientRect(), area.getBoundingClientRect()];
  const [x, y] = [left - box.left, top - box.top];
  let blob;
  if (format === "svg") {
    const content = createSvgElement("svg", { x, y, width, height });
    draw(new SvgPainter(content));
    const texts = listWords(el).map(({ text, x, y, color, fontSize, fontWeight, fontFamily }) =>
      createSvgElement("text", { x, y, fill: color, "font-size": fontSize, "font-weight": fontWeight, "font-family": fontFamily }, text),
    );
    const background = createSvgElement("rect", { width: "100%", height: "100%", fill: formatColour(surface) });
    const svg = createSvgElement("svg", { width: box.width, height: box.height, viewBox: `0 0 ${box.width} ${box.height}` }, background, content);
    svg.append(...texts);
    blob = new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
  } else {
    const painter = new RasterPainter(width, height, PNG_SCALE);
    draw(painter);
    const canvas = createElement("canvas", { width: box.width * PNG_SCALE, height: box.height * PNG_SCALE });
    const context = Object.assign(canvas.getContext("2d"), { fillStyle: formatColour(surface) });
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.putImageData(painter.imageData, x * PNG_SCALE, y * PNG_SCALE);
    context.scale(PNG_SCALE, PNG_SCALE);
    for (const { text, x, y, color, fontSize, fontWeight, fontFamily } of listWords(el)) {
      Object.assign(context, { fillStyle: color, font: `${fontWeight} ${fontSize} ${fontFamily}` }).fillText(text, x, y);
    }
    blob = await new Promise((resolve) => canvas.toBlob(resolve));
  }
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: `${filename}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
