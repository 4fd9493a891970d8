// The front end of pad.py: adds or erases points under the pointer, and sends them after each stroke.
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const SPACING = 11;
const SPRAY_RADIUS = 24;
const ERASER_RADIUS = 45;

function createSvgElement(name, attributes) {
  const element = document.createElementNS(SVG_NAMESPACE, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

function render({ model, el }) {
  const { width, height, maxPoints, label } = model.get("_options");
  const svg = el.appendChild(createSvgElement("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }));
  const background = svg.appendChild(createSvgElement("rect", { width, height, rx: 12 }));
  const pointGroup = svg.appendChild(createSvgElement("g", {}));
  let points = [];
  let lastPosition = null;

  const drawPoints = () =>
    pointGroup.replaceChildren(...points.map(([cx, y, classIndex]) => createSvgElement("circle", { cx, cy: height - y, r: 8, fill: model.get("_colours")[classIndex] })));
  const syncPoints = () => {
    if (!lastPosition) points = [...model.get("_points")];
    drawPoints();
  };
  const getPointerPosition = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    return { x, y: height - y }; // The y axis points up, as in the plots.
  };

  function applyBrush({ x, y }) {
    const brush = model.get("brush");
    if (brush < 0) {
      points = points.filter(([px, py]) => Math.hypot(px - x, py - y) > ERASER_RADIUS);
      return;
    }
    const [px, py] = [x, y].map((centre) => Math.round(centre + SPRAY_RADIUS * (Math.random() - Math.random())));
    if (points.length < maxPoints && px >= 0 && px <= width && py >= 0 && py <= height) points.push([px, py, brush]);
  }

  background.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    background.setPointerCapture(event.pointerId);
    lastPosition = getPointerPosition(event);
    applyBrush(lastPosition);
    drawPoints();
  });
  background.addEventListener("pointermove", (event) => {
    if (!lastPosition) return;
    const { x, y } = getPointerPosition(event);
    // Interpolate at a fixed spacing, so that the point density is independent of the pointer speed.
    const { x: startX, y: startY } = lastPosition;
    const distance = Math.hypot(x - startX, y - startY);
    for (let offset = SPACING; offset <= distance; offset += SPACING) {
      lastPosition = { x: startX + ((x - startX) * offset) / distance, y: startY + ((y - startY) * offset) / distance };
      applyBrush(lastPosition);
    }
    drawPoints();
  });
  background.addEventListener("lostpointercapture", () => {
    lastPosition = null;
    model.send({ points });
  });

  model.on("change:_points", syncPoints);
  model.on("change:_colours", drawPoints);
  syncPoints();
}

export default { render };
