// The front end of transfer.py.
// The downloads that this page requested. A view may be re-created before the file arrives, so it can't hold them.
import { createElement } from "./dom.js";

const pendingDownloads = new Set();

function saveFile(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes]));
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function acceptFiles(model, el, button, setPending) {
  const { maxBytes, hint } = model.get("_options");
  const input = createElement("input", { type: "file", multiple: true, hidden: true });
  async function sendFiles(files) {
    if (!files.length) return;
    setPending(true);
    try {
      const isWithinLimits = files.length <= 2 && files.every((file) => file.size <= maxBytes);
      const buffers = isWithinLimits ? await Promise.all(files.map((file) => file.arrayBuffer())) : [];
      model.send({ event: "files", names: files.slice(0, 3).map((file) => file.name) }, undefined, buffers);
    } catch {
      model.send({ event: "unreadable" });
    }
    input.value = ""; // Otherwise selecting the same file again fires no change event.
  }
  button.onclick = () => input.click();
  input.onchange = () => sendFiles([...input.files]);
  el.ondragover = el.ondragleave = el.ondrop = (event) => {
    event.preventDefault();
    el.classList.toggle("gda-dragging", event.type === "dragover");
    if (event.type === "drop") sendFiles([...event.dataTransfer.files]);
  };
  el.classList.toggle("gda-drop", Boolean(hint));
  el.append(input, createElement("span", { textContent: hint }));
}

async function copyCode(card, button) {
  const code = card.querySelector("pre");
  getSelection().selectAllChildren(code);
  // navigator.clipboard is unavailable over plain HTTP, which classroom servers use.
  const text = button.textContent;
  if (text !== "Copied" && document.execCommand("copy")) {
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = text), 1500);
  }
}

async function saveFigure(card, format) {
  const graph = [...card.querySelectorAll(".gda-canvas-view, .js-plotly-plot")].find((plot) => plot.offsetParent);
  if (!graph) return;
  const filename = card.querySelector("select").selectedOptions[0].text.toLowerCase().replace(/\W+/g, "-");
  if (graph.view) return graph.view.download(format, filename);
  await (await window.gdaPlotly).downloadImage(graph, { format, filename, scale: format === "png" ? 3 : 1 });
}

function render({ model, el }) {
  const { kind, text } = model.get("_options");
  const button = el.appendChild(createElement("button", { className: "jupyter-button", textContent: text }));
  const setPending = (isPending) => {
    button.disabled = isPending;
    el.toggleAttribute("data-pending", isPending);
  };
  model.on("msg:custom", () => setPending(false));
  button.classList.toggle("gda-primary", model.get("_dom_classes").includes("gda-first-choice"));
  if (kind === "upload") return acceptFiles(model, el, button, setPending);
  button.onclick = () => {
    if (kind === "copy") return copyCode(el.closest(".gda-card"), button);
    if (kind !== "download") return saveFigure(el.closest(".gda-card"), kind);
    setPending(true);
    const id = Math.random();
    pendingDownloads.add(id);
    model.send({ event: "download", id });
  };
}

function initialize({ model }) {
  model.on("msg:custom", ({ id, name }, buffers) => {
    if (pendingDownloads.delete(id) && name) saveFile(name, buffers[0]);
  });
}

export default { initialize, render };
