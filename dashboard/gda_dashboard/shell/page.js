// The front end of header.py: the tab bar, the URL, hints, and the shortcuts that play_bar.js does not handle.
import { createElement, sleep, waitForFrame } from "../widgets/dom.js";

const KEY_ACTIONS = { p: "projector", Escape: "deselect" };

// Returns a function that sends a message and resolves when the Jupyter kernel has handled it.
function createRequestSender(model, onChange) {
  const pendingRequests = new Map();
  model.on("msg:custom", ({ answers }) => {
    pendingRequests.get(answers)?.resolve();
    pendingRequests.delete(answers);
    onChange();
  });
  // Replies that were sent during a network outage are lost.
  window.addEventListener("gda-reconnected", () => {
    for (const { resolve } of pendingRequests.values()) resolve();
    pendingRequests.clear();
    onChange();
  });
  const sendRequest = (message) =>
    new Promise((resolve) => {
      const id = Math.random();
      pendingRequests.set(id, { resolve, event: message.event });
      model.send({ ...message, id });
      onChange();
    });
  // Pings are excluded: two concurrent `settled` calls would otherwise block each other indefinitely.
  const hasPendingRequest = () => [...pendingRequests.values()].some(({ event }) => event !== "ping");
  return Object.assign(sendRequest, { hasPendingRequest });
}

function drawTabs(el, model, sendRequest) {
  const tabs = createElement("nav", { ariaLabel: "Tabs" });
  const projector = createElement("button", {
    className: "gda-projector",
    textContent: "Projector",
    title: "Use a large font (P)",
    onclick: () => sendRequest({ event: "action", name: "projector" }),
  });
  const brand = createElement("div", { className: "gda-brand", innerHTML: "<b>gda</b><span>domain adaptation on graphs</span>" });
  el.append(brand, tabs, projector);
  let tabSignature;
  return () => {
    const page = model.get("_page");
    if (tabSignature !== String(page.tabs)) {
      const createButton = ([name, textContent]) =>
        createElement("button", { name, textContent, className: `gda-tab-${name}`, onclick: () => sendRequest({ event: "tab", name }) });
      tabs.replaceChildren(...page.tabs.map(createButton));
      tabSignature = String(page.tabs);
    }
    const previousButton = tabs.querySelector("[aria-current]");
    for (const button of tabs.children) button.ariaCurrent = button.name === page.tab ? "page" : null;
    // On a phone, the tab bar scrolls.
    const button = tabs.querySelector("[aria-current]");
    if (button && button !== previousButton) tabs.scrollLeft = button.offsetLeft - tabs.offsetLeft - (tabs.clientWidth - button.offsetWidth) / 2;
    projector.ariaPressed = page.projector;
  };
}

function listenToKeys(scope, sendRequest) {
  scope.addEventListener("keydown", (event) => {
    const name = KEY_ACTIONS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const isTyping = event.target.closest("input:not([type=checkbox], [type=range]), textarea, select, [contenteditable]");
    if (!name || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat || !sendRequest.hasPendingRequest()) sendRequest({ event: "action", name });
  });
}

// Native tooltips are delayed and ignore keyboard focus, so the help text is also shown in the side bar.
function addHintListeners(root) {
  const showHint = ({ target }) => {
    const hintElement = root.querySelector(".gda-hint .widget-html-content");
    if (!hintElement) return;
    hintElement.dataset.general ??= hintElement.textContent;
    const text = target.closest(".gda-control, button[title]")?.title ?? hintElement.dataset.general;
    if (hintElement.textContent !== text) hintElement.textContent = text;
  };
  root.addEventListener("pointerover", showHint);
  root.addEventListener("focusin", showHint);
}

async function initializePage(model, el) {
  while (!el.closest(".gda-app")) await waitForFrame();
  const root = el.closest(".gda-app");
  const standalone = !root.closest(".jp-NotebookPanel") && !!document.querySelector("#rendered_cells, [data-voila]");
  const hasPendingWidget = () => !!root.querySelector("[data-pending]");
  const isBusy = () => model.get("_page").busy || hasPendingWidget() || sendRequest.hasPendingRequest();
  // The class marks a run being solved or requested. `settled` also waits for charts and background jobs.
  const isSolving = () => model.get("_page").solving || !!root.querySelector(".gda-control[data-pending]") || sendRequest.hasPendingRequest();
  const isPaintingRun = () => root.matches(".gda-busy") && !!root.querySelector(".gda-canvas-view[data-pending]");
  const showBusy = () => root.classList.toggle("gda-busy", isSolving() || isPaintingRun());
  const sendRequest = createRequestSender(model, showBusy);
  const showTabs = drawTabs(el, model, sendRequest);
  root.classList.toggle("gda-standalone", standalone);
  // The server shows a prerendered page until the widgets are live.
  if (root.matches(".gda-prerendered")) return showTabs();
  new MutationObserver(showBusy).observe(root, { attributeFilter: ["data-pending"], subtree: true });

  // Browsers limit how often a page may rewrite its URL.
  let urlTimer;
  let isUrlRead = false;
  function writeUrl() {
    const query = `?${model.get("_page").link}`;
    if (standalone && isUrlRead && location.search !== query) history.replaceState(history.state, "", query);
  }

  function syncPage() {
    showTabs();
    showBusy();
    clearTimeout(urlTimer);
    urlTimer = setTimeout(writeUrl, 200);
  }

  // Resolves when the page shows the result of everything done so far.
  async function waitUntilSettled() {
    for (let idleCount = 0; idleCount < 2; idleCount = isBusy() ? 0 : idleCount + 1) {
      await sendRequest({ event: "ping" });
      await waitForFrame();
    }
    writeUrl();
  }

  listenToKeys(standalone ? document : root, sendRequest);
  // JupyterLab would otherwise intercept Enter and the arrow keys.
  root.addEventListener("focusin", ({ target }) => (target.dataset.lmSuppressShortcuts = true));
  root.addEventListener("beforeinput", (event) => event.stopPropagation(), true);
  addHintListeners(root);
  model.on("change:_page", syncPage);
  syncPage();
  const defaultLink = model.get("_page").link;
  if (standalone) {
    // Hide the default run while the storage widget restores the document and opens the URL's link.
    root.classList.add("gda-opening");
    while (!root.querySelector(".gda-storage[data-restored]")) await sleep(5);
    if (model.get("_page").solving) await Promise.race([waitUntilSettled(), sleep(700)]);
    root.classList.remove("gda-opening");
  }
  isUrlRead = true;
  if (location.search || model.get("_page").link !== defaultLink) writeUrl();
  // Scripts and benchmarks wait on this.
  root.settled = waitUntilSettled;
}

export default {
  render({ model, el }) {
    el.classList.add("gda-header");
    initializePage(model, el);
  },
};
