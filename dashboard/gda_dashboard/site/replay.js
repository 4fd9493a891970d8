// Shows the widget trees that recorder.py recorded. An input selects the recorded page that it led to.
import { createElement } from "../widgets/dom.js";
import { createStyle, decodeBase64, importScripts, WidgetTree } from "../widgets/widget_tree.js";

const MAX_CACHED_BUNDLES = 12;

const receivers = new Map();
window.gdaReceive = (name, content) => receivers.get(name)(content);

async function loadText(name) {
  const script = createElement("script", { src: `gda-data/${name}.js` });
  const content = await new Promise((resolve, reject) => {
    receivers.set(name, resolve);
    script.onerror = () => reject(new Error(`gda-data/${name}.js could not be loaded. Check the connection and try again.`));
    document.head.append(script);
  }).finally(() => script.remove());
  return new Response(new Blob([decodeBase64(content)]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// The inverse of `unpack_chunks`. It runs on first use, because a bundle has many pages.
function packBuffers(buffers) {
  const ranges = {};
  let [byteCount, bytes] = [0, null];
  for (const [key, { byteLength }] of Object.entries(buffers)) {
    ranges[key] = [byteCount, byteCount + byteLength];
    byteCount += byteLength;
  }
  return {
    ranges,
    get bytes() {
      if (!bytes) {
        bytes = new Uint8Array(byteCount);
        for (const [key, { buffer }] of Object.entries(buffers)) bytes.set(new Uint8Array(buffer), ranges[key][0]);
      }
      return bytes;
    },
  };
}

const bundles = new Map();
async function loadPage([name, index]) {
  if (!bundles.has(name)) {
    const { pool, pages } = JSON.parse(await loadText(name));
    // Equal values become one object, so a changed trait can be detected by identity.
    const expand = (value) => {
      if (value === null || typeof value !== "object") return value;
      if ("@" in value) return pool[value["@"]];
      if ("base64" in value) return new DataView(decodeBase64(value.base64).buffer);
      for (const key of Object.keys(value)) value[key] = expand(value[key]);
      return value.unpackedBuffers ? packBuffers(value.unpackedBuffers) : value;
    };
    for (const [position, value] of pool.entries()) pool[position] = expand(value);
    bundles.set(name, expand(pages));
    if (bundles.size > MAX_CACHED_BUNDLES) bundles.delete(bundles.keys().next().value);
  }
  return bundles.get(name)[index];
}

const { scripts, css, entryPages } = JSON.parse(await loadText("widgets"));
document.head.append(createStyle(css));
const tree = new WidgetTree(await importScripts(scripts), { getTraits, onMessage: (view, message) => enqueue(() => handleMessage(view, message)) });
const footer = document.querySelector("footer");
const gridNotice = footer.textContent;
const lastPageByTab = { ...entryPages };
// The state that does not select a page. `vector` is the enlarged basis vector, and selects one of the page's patches.
const local = { projector: new URLSearchParams(location.search).get("projector") === "true", playing: false, vector: null };
const patchResults = new WeakMap();
let page;
let queue = Promise.resolve();

// The inverse of `_make_patch`. The latest result of each patch is cached, so that an unchanged trait keeps its identity.
function applyPatch(value, patch) {
  if ("=" in patch) return patch["="];
  if (patchResults.get(patch)?.value !== value) {
    const entries = Object.entries(patch).map(([key, item]) => [key, applyPatch(value[key], item)]);
    patchResults.set(patch, { value, result: { ...value, ...Object.fromEntries(entries) } });
  }
  return patchResults.get(patch).result;
}

function getTraits({ id, state }) {
  const traits = { ...applyPatch(state, page.patches?.[local.vector]?.[id] ?? {}) };
  if (state._bar) traits._bar = { ...state._bar, playing: local.playing };
  if (state._page) {
    const tabs = state._page.tabs.filter(([name]) => name in entryPages);
    traits._page = { ...state._page, tabs, projector: local.projector, link: state._page.link + (local.projector ? "&projector=true" : "") };
  }
  return traits;
}

async function followTransition(view, text, playing = false) {
  const transitions = page.transitions[view.id] ?? {};
  const pageId = transitions[findNearestText(Object.keys(transitions), text)];
  local.playing = playing && text in transitions;
  if (pageId) await showPage(pageId);
}

// Select the recorded node that is nearest to `node` on the screen. Without a `node`, clear the selection.
async function selectNode(view, node) {
  const candidates = Object.keys(page.transitions[view.id]).filter(Boolean);
  if (node === undefined) return followTransition(view, "");
  const graph = view.el.view;
  const [x, y] = graph.getPoint(node);
  const measureDistance = (candidate) => Math.hypot(graph.getPoint(candidate)[0] - x, graph.getPoint(candidate)[1] - y);
  await followTransition(view, candidates.sort((a, b) => measureDistance(a) - measureDistance(b))[0]);
}

function setLocalState(changes) {
  Object.assign(local, changes);
  renderPage();
}

async function handleMessage(view, message) {
  // A lesson's button loads a scene, and another tab has its own.
  if (["press", "tab"].includes(message.event)) local.vector = null;
  try {
    if (message.event === "library") view.emit("msg:custom", {}, [await loadText("plotly")]);
    else if (message.event === "press") await followTransition(view, "");
    else if (message.event === "seek") await followTransition(view, String(message.index), message.playing);
    else if (message.event === "tab") await showPage(lastPageByTab[message.name]);
    else if (message.event === "click" && message.nodes && view.id in page.transitions) await selectNode(view, message.nodes[0]);
    else if (message.vector && page.patches) setLocalState({ vector: message.vector === local.vector ? null : message.vector });
    else if (message.vector) await followTransition(view, String(message.vector));
    else if ("text" in message) await followTransition(view, message.text);
    else if (message.name === "projector") setLocalState({ projector: !local.projector });
  } finally {
    if (message.event === "seek") {
      view.traits._acknowledged = message.id;
      view.emit("change:_acknowledged");
    } else if ("id" in message || "text" in message) view.emit("msg:custom", { answers: message.id });
  }
}

// Return the item of `candidates` that equals `text`, or whose numbers are nearest to those in `text`.
function findNearestText(candidates, text) {
  const parseNumbers = (value) => value.match(/\d*\.?\d+(e-?\d+)?/g)?.map(Number) ?? [];
  const numbers = parseNumbers(text);
  const measureDistance = (candidate) => parseNumbers(candidate).reduce((sum, value, i) => sum + Math.abs(value - (numbers[i] ?? 0)), 0);
  const exact = candidates.find((candidate) => candidate.toLowerCase() === text.toLowerCase());
  return exact ?? (numbers.length ? candidates.sort((a, b) => measureDistance(a) - measureDistance(b))[0] : undefined);
}

function enqueue(task) {
  queue = queue.then(task).catch((error) => {
    footer.textContent = error.message;
  });
}

function renderPage() {
  tree.render(page.root, document.body).el.classList.toggle("gda-large", local.projector);
}

async function showPage(pageId) {
  page = await loadPage(pageId);
  footer.textContent = gridNotice;
  renderPage();
  lastPageByTab[[...tree.views.values()].find((view) => view.traits._page).traits._page.tab] = pageId;
}

// Return the first page whose link has all the fields of the URL, if there is one.
async function findLinkedPage() {
  const links = Object.entries(JSON.parse(await loadText("links"))).map(([link, pageId]) => [new URLSearchParams(link), pageId]);
  // A link omits default values.
  const fields = [...new URLSearchParams(location.search)].filter(([name, value]) => links.some(([link]) => link.has(name)) && `${name}=${value}` !== "lessons.step=1");
  const matches = links.filter(([link]) => fields.every(([name, value]) => link.get(name) === value));
  const exactMatch = matches.find(([link]) => [...link].length === fields.length);
  return fields.length ? (exactMatch ?? matches[0])?.[1] : entryPages.lessons;
}

const linkedPage = location.search ? await findLinkedPage() : entryPages.lessons;
await showPage(linkedPage ?? entryPages.lessons);
if (!linkedPage) footer.textContent = "The link's settings are not on this site's grid.";
// The header waits for the browser storage, which a static site does not use.
tree.views.get(page.root.id).el.append(createElement("div", { className: "gda-storage", style: "display: none" }));
document.querySelector(".gda-storage").dataset.restored = "";
