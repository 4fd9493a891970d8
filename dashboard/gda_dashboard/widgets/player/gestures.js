// Pointer and keyboard input of a graph view, and hit testing in pixel coordinates.
const CLICK_TOLERANCE = 5;
const ZOOM_STEP = 1.5;

// Return the index of the nearest of `points` within `maxDistance` of (x, y), or null.
export function findNearestPoint(points, x, y, maxDistance) {
  let [nearest, minSquare] = [null, maxDistance ** 2];
  for (let index = 0; index < points.length; index += 2) {
    const square = (points[index] - x) ** 2 + (points[index + 1] - y) ** 2;
    if (square <= minSquare) [nearest, minSquare] = [index / 2, square];
  }
  return nearest;
}

// Return the endpoints of the nearest drawn edge within `maxDistance` of (x, y), or null.
export function findNearestEdge(points, { endpoints, levels }, x, y, maxDistance) {
  let [nearest, minDistance] = [null, maxDistance];
  for (let edge = 0; edge < levels.length; edge++) {
    if (!levels[edge]) continue;
    const [a, b] = [endpoints[2 * edge], endpoints[2 * edge + 1]];
    const [dx, dy] = [points[2 * b] - points[2 * a], points[2 * b + 1] - points[2 * a + 1]];
    const [offsetX, offsetY] = [x - points[2 * a], y - points[2 * a + 1]];
    const fraction = Math.min(Math.max((offsetX * dx + offsetY * dy) / (dx * dx + dy * dy || 1), 0), 1);
    const distance = Math.hypot(offsetX - fraction * dx, offsetY - fraction * dy);
    if (distance < minDistance) [nearest, minDistance] = [[a, b], distance];
  }
  return nearest;
}

// Return the indices of the `points` inside `polygon`, by the even-odd rule.
export function findEnclosedPoints(points, polygon) {
  const indices = [];
  for (let index = 0; index < points.length / 2; index++) {
    const [x, y] = [points[2 * index], points[2 * index + 1]];
    let isInside = false;
    for (let corner = 0, previous = polygon.at(-1); corner < polygon.length; previous = polygon[corner++]) {
      const current = polygon[corner];
      if (current[1] > y !== previous[1] > y && x < current[0] + ((y - current[1]) * (previous[0] - current[0])) / (previous[1] - current[1])) isInside = !isInside;
    }
    if (isInside) indices.push(index);
  }
  return indices;
}

// A drag zooms to a box, or pans or draws a lasso according to `view.tool` and the modifier keys. Two fingers pinch.
export function addPointerGestures(area, view) {
  const pointers = new Map();
  let drag = null;
  const getPoint = ({ clientX, clientY }) => {
    const { left, top } = area.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };
  const measurePinch = ([a, b] = [...pointers.values()]) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2, Math.hypot(a[0] - b[0], a[1] - b[1]) || 1];

  area.onpointerdown = (event) => {
    if (!view.points || event.button > 1) return;
    area.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, getPoint(event));
    const defaultTool = event.pointerType === "touch" ? "pan" : "box";
    const tool = event.shiftKey ? "lasso" : event.altKey || event.button === 1 ? "pan" : (view.tool ?? defaultTool);
    drag = pointers.size === 1 ? { tool, path: [getPoint(event)], isClick: event.button === 0 } : { tool: "pinch" };
  };
  area.onpointermove = (event) => {
    const [point, previous] = [getPoint(event), pointers.get(event.pointerId)];
    if (!previous || !drag) return view.points && view.hoverNode(view.findNode(...point));
    const pinch = pointers.size > 1 && measurePinch();
    pointers.set(event.pointerId, point);
    if (pinch) {
      const [x, y, distance] = measurePinch();
      view.panBy(x - pinch[0], y - pinch[1]);
      return view.zoomAt(x, y, distance / pinch[2]);
    }
    if (drag.tool === "pinch") return;
    drag.isClick &&= Math.hypot(point[0] - drag.path[0][0], point[1] - drag.path[0][1]) < CLICK_TOLERANCE;
    if (drag.isClick) return;
    view.hoverNode(null);
    if (drag.tool === "pan") return view.panBy(point[0] - previous[0], point[1] - previous[1]);
    const [start] = drag.path;
    drag.path = drag.tool === "lasso" ? [...drag.path, point] : [start, [start[0], point[1]], point, [point[0], start[1]]];
    view.showOutline(drag.path);
  };
  area.onpointerup = area.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    if (pointers.size || !drag) return;
    const { tool, path, isClick } = drag;
    drag = null;
    view.showOutline(null);
    if (event.type === "pointercancel") return;
    if (isClick) view.clickAt(...path[0], event.pointerType === "touch");
    else if (tool === "lasso") view.setLasso(findEnclosedPoints(view.points, path));
    else if (tool === "box" && path.length === 4) view.zoomToBox(path[0], path[2]);
  };
  area.onpointerleave = ({ pointerType }) => pointerType !== "touch" && view.hoverNode(null);
  area.ondblclick = () => view.resetZoom();
  const handleWheel = (event) => {
    // Until the view has been clicked, the wheel scrolls the page. A touchpad's pinch sets ctrlKey.
    if (!view.points || !(event.ctrlKey || area.matches(":focus"))) return;
    event.preventDefault();
    view.zoomAt(...getPoint(event), Math.exp(-Math.min(Math.max(event.deltaY * (event.ctrlKey ? 5 : 1), -150), 150) / 400));
  };
  area.addEventListener("wheel", handleWheel, { passive: false });
}

// The left and right arrows belong to the play bar, so up and down move between nodes.
export function addKeyboardGestures(area, view) {
  const moveFocus = (offset) => {
    const count = view.points.length / 2;
    view.focusNode(((view.hoveredNode ?? (offset > 0 ? -1 : 0)) + offset + count) % count);
  };
  const zoomAtFocus = (factor) => view.zoomAt(...(view.hoveredNode === null ? view.size.map((length) => length / 2) : view.getPoint(view.hoveredNode)), factor);
  const handlers = {
    ArrowDown: () => moveFocus(1),
    ArrowUp: () => moveFocus(-1),
    Enter: () => view.hoveredNode !== null && view.model.send({ event: "click", nodes: [view.hoveredNode] }),
    "+": () => zoomAtFocus(ZOOM_STEP),
    "=": () => zoomAtFocus(ZOOM_STEP),
    "-": () => zoomAtFocus(1 / ZOOM_STEP),
    0: () => view.resetZoom(),
  };
  area.onkeydown = (event) => {
    if (event.key === "Escape" && view.lassoMask) view.setLasso([]);
    if (!handlers[event.key] || !view.points || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    handlers[event.key]();
  };
  area.onblur = () => view.hoverNode(null);
}
