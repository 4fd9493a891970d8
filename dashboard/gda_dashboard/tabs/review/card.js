// The front end of LabelCard, and the keyboard shortcuts of the Review tab.
import { createElement } from "../../widgets/dom.js";
import { observeTraits, syncClasses } from "../../widgets/player/shared.js";
import { createClassTag, createImage, createSpan, formatCount, formatPercentage } from "./elements.js";

const CLASS_KEYS = [..."1234567890"];

// A class whose name is a digit has that key. The other classes take the remaining keys in order.
function assignClassKeys(names) {
  const freeKeys = CLASS_KEYS.filter((key) => !names.includes(key));
  return names.map((name) => (CLASS_KEYS.includes(name) ? name : freeKeys.shift()));
}

function createTile(node, classIndex, classes) {
  const identifier = createElement("small", { title: node.identifier }, /^\d+$/.test(node.identifier) ? `#${node.identifier}` : node.identifier);
  return createSpan("gda-review-tile", ...(node.image ? [createImage(node)] : []), createClassTag(classes[classIndex]), identifier);
}

function createSection(className, title, ...children) {
  return createElement("div", { className }, createElement("small", {}, title), createElement("div", {}, ...children));
}

function createSubject({ nodes, nodeCount, classes, examples, isFinished }) {
  if (!nodeCount) return [createSpan("gda-muted", isFinished ? "Every target node is labelled or was skipped." : "Finding the next suggestion…")];
  const tiles = nodes.map((node) => createTile(node, node.label < 0 ? node.prediction : node.label, classes));
  if (nodeCount > 1) return [createSection("gda-review-preview", nodeCount > nodes.length ? `The first ${nodes.length}` : "Selection", ...tiles)];
  const sections = Object.entries(examples)
    .filter(([, neighbors]) => neighbors.length)
    .map(([name, neighbors]) =>
      createSection(`gda-review-examples gda-review-examples-${name}`, `Nearest labelled in the ${name}`, ...neighbors.map((node) => createTile(node, node.label, classes))),
    );
  return [createSection("gda-review-node", nodes[0].label < 0 ? "Predicted" : "Labelled", ...tiles), createElement("div", { className: "gda-review-neighbors" }, ...sections)];
}

function renderCard({ model, el }) {
  const controller = new AbortController();
  const { signal } = controller;
  // Each message names the displayed node, so that Python can reject one that was meant for the previous suggestion.
  const send = (event, fields) => model.send({ event, node: model.get("content").nodes[0]?.node ?? null, ...fields });
  const createButton = (name, key, title, onclick, ...children) =>
    createElement("button", { className: `gda-review-${name}`, title, onclick }, ...(key ? [createElement("kbd", {}, key)] : []), ...children);
  const acceptPrediction = () => {
    const { nodes, classes } = model.get("content");
    send("accept", { name: classes[nodes[0].prediction].name });
  };
  const buttonByKey = {
    Enter: createButton("accept", "↵", "Uses the prediction as the label (Enter)", acceptPrediction, "Accept"),
    s: createButton("skip", "S", "Shows the next suggestion", () => send("skip"), "Skip"),
    b: createButton("back", "B", "Shows the previous suggestion", () => send("back"), "Back"),
    Delete: createButton("clear", "Del", "Removes the label", () => send("clear"), "Unlabel"),
    Escape: createButton("deselect", "Esc", "Clears the selection, and shows the suggestions", () => send("deselect"), "Deselect"),
  };
  const nameInput = createElement("input", { type: "text", className: "gda-review-new-class", placeholder: "New class (N)", ariaLabel: "Class name" });
  nameInput.onkeydown = (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.stopPropagation();
    if (event.key === "Enter") send("label", { name: nameInput.value });
    nameInput.value = "";
    el.focus();
  };
  const title = createElement("div", { className: "gda-review-title", ariaLive: "polite" });
  const subject = createElement("div", { className: "gda-review-subject" });
  const classBar = createElement("div", { className: "gda-review-classes" });
  let classKeys = [];
  el.tabIndex = -1;
  el.append(title, subject, classBar, createElement("div", { className: "gda-review-actions" }, ...Object.values(buttonByKey), nameInput));

  function updateClassBar({ classes, classOrder, probabilities, nodeCount }) {
    // The buttons persist while the run updates, so that a click on one is not lost.
    const signature = JSON.stringify([classes, classOrder]);
    if (classBar.signature !== signature) {
      classKeys = assignClassKeys(classOrder.map((classIndex) => classes[classIndex].name));
      const createClassButton = (classIndex, index) => {
        const { name } = classes[classIndex];
        return createButton("assign", classKeys[index] === name ? "" : classKeys[index], `Assigns the class ${name}`, () => send("label", { name }), createClassTag(classes[classIndex]), createElement("small"));
      };
      classBar.replaceChildren(...classOrder.map(createClassButton));
      classBar.signature = signature;
    }
    classOrder.forEach((classIndex, index) => {
      const [button, probability] = [classBar.children[index], probabilities[classIndex] ?? 0];
      button.disabled = !nodeCount;
      button.lastChild.textContent = formatPercentage(probability);
      button.style.setProperty("--value", probability);
    });
  }

  function update() {
    const content = model.get("content");
    if (!content.nodes) return;
    const { nodes, nodeCount, isQueue, visitedCount } = content;
    const heading = isQueue ? `Suggestion ${visitedCount + 1}` : `${formatCount(nodeCount)} selected`;
    const hint = isQueue ? "or select rows or nodes" : "";
    const total = createSpan("gda-review-total", `${formatCount(content.handLabelCount)} labelled by hand`);
    title.replaceChildren(createElement("b", {}, nodeCount ? heading : "Suggestions"), createSpan("gda-review-hint", hint), total);
    el.dataset.node = nodeCount === 1 ? nodes[0].node : "";
    subject.replaceChildren(...createSubject(content));
    updateClassBar(content);
    buttonByKey.Enter.disabled = buttonByKey.s.disabled = nameInput.disabled = !nodeCount;
    buttonByKey.s.hidden = buttonByKey.b.hidden = !isQueue;
    buttonByKey.b.disabled = !visitedCount;
    buttonByKey.Delete.hidden = !content.hasLabel;
    buttonByKey.Escape.hidden = isQueue;
  }

  function handleKey(event) {
    const { target } = event;
    const root = el.closest(".gda-app");
    if (!el.offsetParent || !(root.contains(target) || root.matches(".gda-standalone"))) return;
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input:not([type=checkbox]), textarea, select, [contenteditable]")) return;
    const key = event.key === "Backspace" ? "Delete" : event.key.length === 1 ? event.key.toLowerCase() : event.key;
    // Enter activates a focused button or link, except the button of the open tab.
    if (key === "Enter" && target.closest("button:not([aria-current]), a, summary, .gda-canvas-view")) return;
    const control = key === "n" ? nameInput : (buttonByKey[key] ?? classBar.children[classKeys.indexOf(key)]);
    if (!control || control.hidden || control.disabled) return;
    event.preventDefault();
    if (control === nameInput) nameInput.focus();
    else if (!event.repeat) control.click();
  }

  // After a mouse click, Enter must accept the prediction instead of repeating that button.
  el.addEventListener("click", ({ target, detail }) => detail && target.closest("button") && el.focus());
  document.addEventListener("keydown", handleKey, { signal });
  syncClasses(model, el, signal);
  observeTraits(model, ["content"], update, signal);
  update();
  return () => controller.abort();
}

export default { render: renderCard };
