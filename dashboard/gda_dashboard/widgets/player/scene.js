// Interpolation between the frames of scene_encoding.py, and their drawing with a raster or SVG painter.
import { blendColours, CIRCLE, SQUARE, STAR } from "./raster.js";
import { easeInOut, lookUpColours } from "./shared.js";

// As in figures/scene.py.
export const [SHAPE_MASK, CROSSED, RINGED, DIMMED, STARRED] = [3, 4, 8, 16, 32];
export const [MAX_LEVEL, PRUNED_LEVEL] = [254, 255];
const DIMMED_OPACITY = 0.13;
const MIN_CROSS_RADIUS = 1.7;
const LAYOUT_DURATION_MS = 600;
// Pruned edges are fully visible for the first duration, and then fade to a trace that can still be clicked.
const [FLASH_DURATION_MS, FADE_DURATION_MS, FADED_OPACITY] = [450, 450, 0.4];
const MAX_ANIMATED_NODES = 30_000;
const MAX_THUMBNAIL_NODES = 5000;

// Resolve the buffers of `frame`, and compute the values that are interpolated.
export function loadScene(frame, getBuffer) {
  const [positions, flags, endpoints, levels, images] = ["positions", "flags", "endpoints", "levels", "images"].map((name) => getBuffer(frame[name]));
  const colours = lookUpColours(getBuffer(frame.palette), getBuffer(frame.colours));
  const [keptOpacities, prunedOpacities] = [new Float32Array(levels.length), new Float32Array(levels.length)];
  let [keptCount, prunedCount] = [0, 0];
  for (let edge = 0; edge < levels.length; edge++) {
    if (levels[edge] === PRUNED_LEVEL) {
      prunedOpacities[edge] = frame.prunedOpacity;
      prunedCount++;
    } else if (levels[edge]) {
      keptOpacities[edge] = (frame.edgeOpacity * levels[edge]) / MAX_LEVEL;
      keptCount++;
    }
  }
  return { frame, positions, extent: frame.extent, flags, endpoints, levels, images, colours, keptOpacities, prunedOpacities, keptCount, prunedCount };
}

function interpolateValues(start, end, progress, endScale = 1) {
  if (progress >= 1 && endScale === 1) return end;
  const values = new Float32Array(end.length);
  for (let index = 0; index < end.length; index++) {
    values[index] = progress >= 1 ? end[index] * endScale : start[index] + (end[index] * endScale - start[index]) * progress;
  }
  return values;
}

export const interpolateColours = (start, end, progress) =>
  progress >= 1 ? end : end.map((colour, index) => blendColours(start[index], colour, (256 * progress) | 0));

// Return a function from a time to the scene between `start` and `end`. Only positions are animated outside a step.
export function createTransition(start, end, { time: startTime, isStep, canAnimate, duration }) {
  const isAnimated = canAnimate && start.flags.length === end.flags.length && end.flags.length <= MAX_ANIMATED_NODES;
  const colourDuration = isAnimated ? duration : 0;
  const edgeDuration = isAnimated && start.frame.endpoints === end.frame.endpoints ? duration : 0;
  const isMoving = isAnimated && (start.frame.positions !== end.frame.positions || start.isMoving);
  const moveDuration = !isMoving ? 0 : isStep ? duration : LAYOUT_DURATION_MS;
  const fades = end.frame.fadesPruned && end.prunedCount > 0;
  const flashes = fades && isAnimated && isStep;
  return (time) => {
    const getProgress = (length, delay = 0) => (length ? easeInOut(Math.min(Math.max((time - startTime - delay) / length, 0), 1)) : 1);
    const [colourProgress, edgeProgress, moveProgress] = [getProgress(colourDuration), getProgress(edgeDuration), getProgress(moveDuration)];
    // With reduced motion nothing flashes, so the edges of a step stay fully visible.
    const fadeProgress = flashes ? getProgress(FADE_DURATION_MS, FLASH_DURATION_MS) : 1;
    const prunedScale = fades && (flashes || !isStep) ? 1 - (1 - FADED_OPACITY) * fadeProgress : 1;
    return {
      ...end,
      positions: interpolateValues(start?.positions, end.positions, moveProgress),
      extent: interpolateValues(start?.extent, end.extent, moveProgress),
      colours: interpolateColours(start?.colours, end.colours, colourProgress),
      keptOpacities: interpolateValues(start?.keptOpacities, end.keptOpacities, edgeProgress),
      prunedOpacities: interpolateValues(start?.prunedOpacities, end.prunedOpacities, getProgress(edgeDuration / 3), prunedScale),
      isMoving: moveProgress < 1,
      isMorphing: Math.min(colourProgress, moveProgress) < 1,
      isAnimating: Math.min(colourProgress, moveProgress, fadeProgress) < 1,
    };
  };
}

// Return the pixel coordinates of `positions`. `camera` has the centre `x`, `y` in scene units, and the `zoom`.
export function projectPositions({ positions, extent }, [width, height], camera, padding) {
  const unit = camera.zoom * Math.max(Math.min((width / 2 - padding) / extent[0], (height / 2 - padding) / extent[1]), 1);
  const points = new Float32Array(positions.length);
  for (let index = 0; index < points.length; index += 2) {
    points[index] = width / 2 + (positions[index] - camera.x) * unit;
    points[index + 1] = height / 2 - (positions[index + 1] - camera.y) * unit;
  }
  return { points, unit };
}

// Select the nodes whose thumbnail covers no other node and, if `includesCrowded`, a few well-separated others.
// No thumbnail covers the ring of one of `ringedNodes`.
function selectThumbnails(points, [width, height], size, includesCrowded, ringedNodes) {
  const cells = new Map();
  const getCell = (node, offset = 0) => Math.floor(points[2 * node] / size) * 4096 + Math.floor(points[2 * node + 1] / size) + offset;
  const visibleNodes = [];
  for (let node = 0; node < points.length / 2; node++) {
    if (points[2 * node] > 0 && points[2 * node] < width && points[2 * node + 1] > 0 && points[2 * node + 1] < height) visibleNodes.push(node);
  }
  if (visibleNodes.length > MAX_THUMBNAIL_NODES) return [];
  for (const node of visibleNodes) cells.get(getCell(node))?.push(node) ?? cells.set(getCell(node), [node]);
  const isWithin = (a, b, distance) => Math.abs(points[2 * a] - points[2 * b]) < distance && Math.abs(points[2 * a + 1] - points[2 * b + 1]) < distance;
  const neighborOffsets = [0, -1, 1, -4097, -4096, -4095, 4095, 4096, 4097];
  const selected = [];
  for (const node of visibleNodes) {
    if (selected.some((other) => isWithin(node, other, 1.1 * size))) continue;
    if (ringedNodes.some((other) => other !== node && isWithin(node, other, 0.85 * size))) continue;
    const coversNode = neighborOffsets.some((offset) => cells.get(getCell(node, offset))?.some((other) => other !== node && isWithin(node, other, 0.6 * size)));
    if (!coversNode || (includesCrowded && !selected.some((other) => isWithin(node, other, 2.8 * size)))) selected.push(node);
  }
  return selected;
}

// Thumbnails are selected again only when the geometry or the rings change.
const thumbnailCache = new WeakMap();
function getThumbnails({ positions, frame, flags }, points, size, thumbnailSize) {
  const ringedNodes = frame.boldRings ? [...flags.keys()].filter((node) => flags[node] & RINGED) : [];
  const key = String([size, thumbnailSize, frame.crowdsThumbnails, points.subarray(0, 4), ringedNodes]);
  if (thumbnailCache.get(positions)?.key !== key) thumbnailCache.set(positions, { key, nodes: selectThumbnails(points, size, thumbnailSize, frame.crowdsThumbnails, ringedNodes) });
  return thumbnailCache.get(positions).nodes;
}

// Draw `scene` at the pixel coordinates `points`. Return the nodes that have a thumbnail.
export function drawScene(painter, scene, { points, size, radius, theme, thumbnailSize, lassoMask }) {
  const { frame, flags, colours, endpoints } = scene;
  painter.clear(theme.surface);
  for (const [opacities, colour] of [[scene.keptOpacities, theme.edge], [scene.prunedOpacities, theme.pruned]]) {
    for (let edge = 0; edge < opacities.length; edge++) {
      if (opacities[edge] < 0.002) continue;
      const a = 2 * endpoints[2 * edge];
      const b = 2 * endpoints[2 * edge + 1];
      painter.drawLine(points[a], points[a + 1], points[b], points[b + 1], colour, opacities[edge], 1);
    }
  }
  const isDimmed = (node) => flags[node] & DIMMED || (lassoMask && !lassoMask[node]);
  const drawCross = (x, y, reach, opacity) => {
    painter.drawLine(x - reach, y - reach, x + reach, y + reach, theme.ink, opacity, Math.min(radius / 3.5, 1.5));
    painter.drawLine(x - reach, y + reach, x + reach, y - reach, theme.ink, opacity, Math.min(radius / 3.5, 1.5));
  };
  const drawNode = (node, opacity) => {
    const x = points[2 * node];
    const y = points[2 * node + 1];
    const isCrossed = flags[node] & CROSSED;
    // A marker that is too small for a cross is darkened instead.
    const colour = isCrossed && radius < MIN_CROSS_RADIUS ? blendColours(colours[node], theme.ink, 150) : colours[node];
    painter.drawMarker(x, y, radius, flags[node] & SHAPE_MASK, colour, opacity);
    if (!isCrossed || radius < MIN_CROSS_RADIUS) return;
    painter.drawMarker(x, y, radius, flags[node] & SHAPE_MASK, theme.ink, opacity, Math.min(radius / 4.5, 1.2));
    drawCross(x, y, 0.7 * radius, opacity);
  };
  for (let node = 0; node < flags.length; node++) if (isDimmed(node)) drawNode(node, DIMMED_OPACITY);
  for (let node = 0; node < flags.length; node++) if (!isDimmed(node)) drawNode(node, 1);

  const thumbnails = scene.images && thumbnailSize && !scene.isMoving ? getThumbnails(scene, points, size, thumbnailSize).filter((node) => !isDimmed(node)) : [];
  for (const node of thumbnails) {
    const [x, y] = points.subarray(2 * node);
    painter.drawMarker(x, y, (thumbnailSize / 2 + 2) / 0.9, SQUARE, colours[node], 1);
    painter.drawImage(x, y, thumbnailSize, scene.images, frame.imageShape, node);
    if (flags[node] & CROSSED) {
      const [cornerX, cornerY] = [x + thumbnailSize / 2, y - thumbnailSize / 2];
      painter.drawMarker(cornerX, cornerY, 5, CIRCLE, theme.surface, 1);
      painter.drawMarker(cornerX, cornerY, 5, CIRCLE, theme.ink, 1, 1);
      drawCross(cornerX, cornerY, 3.5, 1);
    }
  }
  const [ringGap, ringWidth] = frame.boldRings ? [3.5, 2] : [Math.min(1, radius / 2), Math.min(1, radius / 3)];
  for (let node = 0; node < flags.length; node++) {
    if (!(flags[node] & (RINGED | STARRED))) continue;
    const [x, y] = [points[2 * node], points[2 * node + 1]];
    const ringRadius = thumbnails.includes(node) ? 0.75 * thumbnailSize + 2 : radius + ringGap;
    if (flags[node] & RINGED) painter.drawMarker(x, y, ringRadius, CIRCLE, theme.ink, isDimmed(node) ? DIMMED_OPACITY : 1, ringWidth);
    if (flags[node] & STARRED) {
      painter.drawMarker(x, y, 13, STAR, theme.surface, 1);
      painter.drawMarker(x, y, 10, STAR, theme.pruned, 1);
    }
  }
  return thumbnails;
}
