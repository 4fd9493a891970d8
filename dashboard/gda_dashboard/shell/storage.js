// The front end of storage.py: undo and redo, autosave, restoring and Forget.
import { createElement } from "../widgets/dom.js";
import { clearDatabase, getDatabaseName, readDatabase, writeDatabase } from "./database.js";

// Settings are also in the URL, so their write can wait until a slider drag has paused.
const SETTINGS_DELAY_MS = 400;
// A retry transfers the files again.
const RETRY_DELAY_MS = 2000;
const FORGET_QUESTION = "Delete your uploads, hand labels, drawing and settings from this browser? This can't be undone.";

// Returns a function that sends a message and resolves to the kernel's reply, or to {} if the connection dropped.
function createKernelClient(model) {
  const resolvers = new Map();
  model.on("msg:custom", (reply, buffers) => {
    resolvers.get(reply.id)?.({ ...reply, buffers });
    resolvers.delete(reply.id);
  });
  addEventListener("gda-reconnected", () => {
    for (const resolve of resolvers.values()) resolve({});
    resolvers.clear();
  });
  return (message, buffers) =>
    new Promise((resolve) => {
      const id = Math.random();
      resolvers.set(id, resolve);
      model.send({ ...message, id }, undefined, buffers);
    });
}

function getUndoEvent(event) {
  // A field with uncommitted text keeps the browser's own undo.
  const field = event.target.closest("input[type=text], input[type=search], textarea, [contenteditable]");
  if (!(event.ctrlKey || event.metaKey) || event.altKey || (field && (field.typing || !field.closest(".gda-control")))) return null;
  return { z: event.shiftKey ? "redo" : "undo", y: event.ctrlKey ? "redo" : null }[event.key.toLowerCase()];
}

async function startAutosave(model, el, sendRequest, runPending) {
  const status = el.appendChild(createElement("span", { className: "gda-save-status", role: "status" }));
  const channel = new BroadcastChannel(getDatabaseName());
  let hasFailed = false;
  let isForgotten = false;
  let timer;
  let queue = Promise.resolve();

  function showStatus() {
    const { hasUnsavedWork } = model.get("_view");
    el.toggleAttribute("data-saved", !hasUnsavedWork);
    el.toggleAttribute("data-failed", hasFailed);
    status.textContent = hasFailed ? "Not saved" : hasUnsavedWork ? "Saving" : "Saved";
    status.title = hasFailed ? "This browser's storage is unavailable or full." : "Your work is stored in this browser, not on the server.";
  }

  // Database operations run one at a time, so that each batch of changes is relative to the last confirmed one.
  function enqueueOperation(operation) {
    queue = queue.then(operation).catch((error) => {
      hasFailed = true;
      return sendRequest({ event: "failed", reason: error?.message || error?.name || "the write was aborted" });
    });
    return queue.then(showStatus);
  }

  async function saveChanges() {
    if (!model.get("_view").hasChanges) return;
    const { changes, digests, buffers } = await sendRequest({ event: "changes" });
    if (isForgotten) return;
    if (!changes) return scheduleSave();
    const copyBuffer = ({ buffer, byteOffset, byteLength }) => buffer.slice(byteOffset, byteOffset + byteLength);
    const storedDigests = await writeDatabase(changes, digests.map((digest, index) => [digest, copyBuffer(buffers[index])]));
    hasFailed = false;
    await sendRequest({ event: "saved", digests: storedDigests });
    scheduleSave();
  }

  function scheduleSave() {
    const { hasChanges, hasUnsavedWork } = model.get("_view");
    showStatus();
    clearTimeout(timer);
    if (hasUnsavedWork && !hasFailed) runPending(() => enqueueOperation(saveChanges));
    else if (hasChanges) timer = setTimeout(enqueueOperation, hasFailed ? RETRY_DELAY_MS : SETTINGS_DELAY_MS, saveChanges);
  }

  async function restoreWork() {
    const query = location.search;
    const stored = readDatabase();
    const { records, files } = await stored.catch(() => ({ records: {}, files: [] }));
    // One message per file, because the WebSocket limits the size of a message.
    for (const [digest, content] of files) await sendRequest({ event: "file", digest }, [content]);
    await sendRequest({ event: "restore", records, query });
    await stored;
  }

  // Needs no kernel. The new page has a new kernel, so nothing remains in the old one's memory or in a hidden tab.
  async function forgetWork() {
    isForgotten = true;
    el.dataset.pending = "";
    await clearDatabase().catch(() => {});
    location.replace(location.pathname);
  }

  function confirmForget() {
    if (!confirm(FORGET_QUESTION)) return;
    channel.postMessage("forget");
    forgetWork();
  }

  function confirmLeaving(event) {
    if (isForgotten || !model.get("_view").hasUnsavedWork) return;
    event.preventDefault();
    // Voila's listener stops the kernel, even if the user then chooses to stay.
    event.stopImmediatePropagation();
  }

  const title = "Delete your uploads, hand labels, drawing and settings from this browser";
  el.append(createElement("button", { className: "gda-forget", textContent: "Forget", title, onclick: confirmForget }));
  if (el.closest(".gda-prerendered")) return showStatus();
  channel.onmessage = forgetWork;
  el.confirmLeaving = confirmLeaving;
  addEventListener("beforeunload", confirmLeaving, true);
  await runPending(() => enqueueOperation(restoreWork));
  el.dataset.restored = "";
  model.on("change:_view", scheduleSave);
  scheduleSave();
}

async function initializeStorage(model, el) {
  const sendRequest = createKernelClient(model);
  let pendingCount = 0;
  async function runPending(operation) {
    el.toggleAttribute("data-pending", ++pendingCount > 0);
    await operation();
    el.toggleAttribute("data-pending", --pendingCount > 0);
  }
  el.pingKernel = () => sendRequest({ event: "ping" });
  const sendEvent = (event) => runPending(() => sendRequest({ event }));
  const createButton = (event, ariaLabel, keys) =>
    el.appendChild(createElement("button", { className: `gda-${event}`, ariaLabel, title: `${ariaLabel} (${keys})`, onclick: () => sendEvent(event) }));
  const undoButton = createButton("undo", "Undo", "Ctrl+Z or ⌘Z");
  const redoButton = createButton("redo", "Redo", "Ctrl+Y or ⇧⌘Z");
  function showButtons() {
    undoButton.disabled = !model.get("_view").canUndo;
    redoButton.disabled = !model.get("_view").canRedo;
  }
  model.on("change:_view", showButtons);
  showButtons();

  while (!el.closest(".gda-app")) await new Promise((resolve) => setTimeout(resolve, 5));
  const root = el.closest(".gda-app");
  const isStandalone = !root.closest(".jp-NotebookPanel") && !!document.querySelector("#rendered_cells, [data-voila]");
  if (!root.matches(".gda-prerendered")) {
    (isStandalone ? document : root).addEventListener("keydown", (event) => {
      const name = getUndoEvent(event);
      if (!name) return;
      event.preventDefault();
      event.stopPropagation();
      sendEvent(name);
    });
  }
  // In a notebook, the state belongs to the user's Python code, and stored work must not replace it.
  if (isStandalone || root.matches(".gda-prerendered")) await startAutosave(model, el, sendRequest, runPending);
}

export default {
  render({ model, el }) {
    initializeStorage(model, el);
  },
};
