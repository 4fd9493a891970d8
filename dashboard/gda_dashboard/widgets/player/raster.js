// A software rasterizer. Writing pixels is several times faster than canvas paths without a GPU.
// Coordinates are CSS pixels, and a colour is 0xBBGGRR. svg.js implements the same drawing methods.
export const [CIRCLE, SQUARE, DIAMOND, STAR] = [0, 1, 2, 3];
// A line that starts this far outside the canvas cannot enter it.
const MAX_FIXED_POINT_PIXELS = 16_000;
export const STAR_INNER_RADIUS = 0.45;

// Interpolate from `background` to `colour`, by `weight` out of 256.
export function blendColours(background, colour, weight) {
  const redBlue = (Math.imul(background & 0xff00ff, 256 - weight) + Math.imul(colour & 0xff00ff, weight) + 0x800080) >> 8;
  const green = (Math.imul(background & 0xff00, 256 - weight) + Math.imul(colour & 0xff00, weight) + 0x8000) >> 8;
  return (redBlue & 0xff00ff) | (green & 0xff00) | 0xff000000;
}

export const formatColour = (colour) => `rgb(${colour & 255},${(colour >> 8) & 255},${(colour >> 16) & 255})`;

// The signed distance from (x, y) to the outline of a square, diamond or star, which is negative inside it.
function measurePolygonDistance(shape, x, y, radius) {
  if (shape === SQUARE) return Math.max(Math.abs(x), Math.abs(y)) - 0.9 * radius;
  if (shape === DIAMOND) return (Math.abs(x) + Math.abs(y) - 1.25 * radius) * Math.SQRT1_2;
  const sector = Math.PI / 5;
  const angle = Math.abs(((Math.atan2(x, -y) + 11 * sector) % (2 * sector)) - sector);
  const [run, rise] = [1 - STAR_INNER_RADIUS * Math.cos(sector), STAR_INNER_RADIUS * Math.sin(sector)];
  const distance = Math.hypot(x, y);
  return ((distance * Math.cos(angle) - radius) * rise + distance * Math.sin(angle) * run) / Math.hypot(run, rise);
}

// A thumbnail's pixel, from `images` of shape (n, height, width, channels).
export function getImagePixel(images, [height, width, channels], node, row, column) {
  const offset = ((node * height + row) * width + column) * channels;
  return 0xff000000 | (channels === 1 ? images[offset] * 0x10101 : images[offset] | (images[offset + 1] << 8) | (images[offset + 2] << 16));
}

export class RasterPainter {
  constructor(width, height, scale) {
    this.scale = scale;
    this.width = Math.max(1, Math.round(width * scale));
    this.height = Math.max(1, Math.round(height * scale));
    this.imageData = new ImageData(this.width, this.height);
    this.pixels = new Int32Array(this.imageData.data.buffer);
  }

  clear(colour) {
    this.pixels.fill(colour | 0xff000000);
  }

  copyTo(canvas) {
    if (canvas.width !== this.width || canvas.height !== this.height) Object.assign(canvas, { width: this.width, height: this.height });
    canvas.getContext("2d").putImageData(this.imageData, 0, 0);
  }

  drawLine(x0, y0, x1, y1, colour, opacity, lineWidth) {
    const { scale, pixels, width, height } = this;
    // u is the axis along which the line is longer, and v is the other.
    const isSteep = Math.abs(y1 - y0) > Math.abs(x1 - x0);
    const u0 = (isSteep ? y0 : x0) * scale;
    const u1 = (isSteep ? y1 : x1) * scale;
    if (u0 === u1) return;
    const v0 = (isSteep ? x0 : y0) * scale;
    const slope = ((isSteep ? x1 : y1) * scale - v0) / (u1 - u0);
    const halfSpan = 0.5 * lineWidth * scale * Math.sqrt(1 + slope * slope);
    const uStride = isSteep ? width : 1;
    const vStride = isSteep ? 1 : width;
    const vLimit = isSteep ? width : height;
    const uEnd = Math.min(Math.round(Math.max(u0, u1)), isSteep ? height : width) | 0;
    const uStart = Math.max(Math.round(Math.min(u0, u1)), 0) | 0;
    const firstLow = v0 + slope * (uStart + 0.5 - u0) - halfSpan;
    if (Math.abs(firstLow) > MAX_FIXED_POINT_PIXELS) return;
    // Positions along v are fixed-point numbers with 16 fractional bits.
    const weight = (256 * opacity + 0.5) | 0;
    const span = (2 * halfSpan * 65536) | 0;
    const step = (slope * 65536) | 0;
    let low = (firstLow * 65536) | 0;
    for (let u = uStart; u < uEnd; u++, low = (low + step) | 0) {
      const high = Math.min((low + span) | 0, vLimit << 16);
      let start = Math.max(low, 0);
      for (let index = (u * uStride + (start >> 16) * vStride) | 0; start < high; index = (index + vStride) | 0) {
        const end = Math.min(((start | 0xffff) + 1) | 0, high);
        pixels[index] = blendColours(pixels[index], colour, (Math.imul(end - start, weight) + 0x8000) >> 16);
        start = end;
      }
    }
  }

  // A filled marker, or its outline if `lineWidth` is positive.
  drawMarker(x, y, radius, shape, colour, opacity, lineWidth = 0) {
    const { scale, pixels, width, height } = this;
    const centreX = x * scale - 0.5;
    const centreY = y * scale - 0.5;
    const halfWidth = 0.5 * lineWidth * scale;
    const reach = radius * scale * (shape === DIAMOND ? 1.25 : 1) + halfWidth + 0.5;
    const lastRow = Math.min(Math.floor(centreY + reach), height - 1) | 0;
    const firstColumn = Math.max(Math.ceil(centreX - reach), 0) | 0;
    const lastColumn = Math.min(Math.floor(centreX + reach), width - 1) | 0;
    for (let row = Math.max(Math.ceil(centreY - reach), 0) | 0; row <= lastRow; row++) {
      for (let column = firstColumn; column <= lastColumn; column++) {
        const dx = column - centreX;
        const dy = row - centreY;
        const distance = shape === CIRCLE ? Math.sqrt(dx * dx + dy * dy) - radius * scale : measurePolygonDistance(shape, dx, dy, radius * scale);
        const coverage = 0.5 - (halfWidth ? Math.abs(distance) - halfWidth : distance);
        const index = row * width + column;
        if (coverage > 0) pixels[index] = blendColours(pixels[index], colour, (256 * opacity * Math.min(coverage, 1)) | 0);
      }
    }
  }

  // The thumbnail of `node`, fitted into a square of side `size`.
  drawImage(x, y, size, images, shape, node) {
    const { scale, pixels, width, height } = this;
    const zoom = (size * scale) / Math.max(shape[0], shape[1]);
    const [rowCount, columnCount] = [Math.floor(shape[0] * zoom), Math.floor(shape[1] * zoom)];
    const [top, left] = [Math.round(y * scale - rowCount / 2), Math.round(x * scale - columnCount / 2)];
    for (let row = Math.max(0, -top); row < Math.min(rowCount, height - top); row++) {
      for (let column = Math.max(0, -left); column < Math.min(columnCount, width - left); column++) {
        pixels[(top + row) * width + left + column] = getImagePixel(images, shape, node, ((row + 0.5) / zoom) | 0, ((column + 0.5) / zoom) | 0);
      }
    }
  }
}
