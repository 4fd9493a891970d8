// Starts Voila on the served page, and monitors the connection to its kernel.
import { createElement, sleep } from "../../widgets/dom.js";
import { showPrerenderedPage } from "./prerender.js";

const POLL_INTERVAL_MS = 3000;
const RETRY_INTERVAL_MS = 1000;
const RESPONSE_TIMEOUT_MS = 20_000;
const RELOAD_KEY = "gda-reloaded";
const { baseUrl, fullStaticUrl, kernelId } = JSON.parse(document.getElementById("jupyter-config-data").textContent);

// Voila starts on the window's load event, which waits for scripts that are added before it.
function startVoila() {
  for (const name of ["voila.js", "voila-style.js"]) {
    document.head.append(createElement("script", { src: `${fullStaticUrl}/${name}` }));
  }
}

function showBanner(status, text) {
  const banner = document.querySelector(".gda-connection");
  banner.dataset.status = status;
  banner.hidden = !text;
  banner.classList.toggle("gda-disconnected", status !== "connected");
  banner.querySelector("span").textContent = text;
  banner.querySelector("button").hidden = status !== "stopped";
}

// Resolves to the HTTP status of the page's kernel, or to 0 if the server is unreachable.
async function fetchKernelStatus() {
  const headers = { "X-XSRFToken": document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? "" };
  const options = { cache: "no-store", headers, signal: AbortSignal.timeout(RESPONSE_TIMEOUT_MS) };
  return (await fetch(`${baseUrl}api/kernels/${kernelId}`, options).catch(() => null))?.status ?? 0;
}

// Allows one automatic reload per user action, so that data that crashes the kernel causes no reload loop.
function claimReload() {
  try {
    if (sessionStorage.getItem(RELOAD_KEY)) return false;
    sessionStorage.setItem(RELOAD_KEY, "1");
    return true;
  } catch {
    return false;
  }
}

function releaseReload() {
  try {
    sessionStorage.removeItem(RELOAD_KEY);
  } catch {
    // Without sessionStorage, claimReload allows no reload.
  }
}

async function replaceKernel() {
  const isSaved = Boolean(document.querySelector(".gda-storage[data-saved]"));
  const outcome = isSaved ? "Your work is stored in this browser, and reloading restores it." : "Reloading loses the changes that are not saved.";
  showBanner("stopped", `This page has lost its connection to the server. ${outcome}`);
  while (document.hidden) await sleep(500);
  if (isSaved && claimReload()) location.reload();
}

// Reports a lost connection, which the widgets alone would not, and recovers from it.
async function monitorConnection() {
  let isDisconnected = false;
  while (true) {
    await sleep(isDisconnected ? RETRY_INTERVAL_MS : POLL_INTERVAL_MS);
    const status = await fetchKernelStatus();
    // 404: the kernel has stopped. 403: the server was restarted with another token.
    if (status === 403 || status === 404) return replaceKernel();
    if (status !== 200) {
      isDisconnected = true;
      showBanner("reconnecting", "The connection to the server is lost. Reconnecting…");
    } else if (isDisconnected) {
      // The WebSocket reconnects by itself, but gives up after several attempts.
      const reply = document.querySelector(".gda-storage")?.pingKernel?.().then(() => true);
      if (!(await Promise.race([reply ?? true, sleep(RESPONSE_TIMEOUT_MS)]))) return replaceKernel();
      isDisconnected = false;
      dispatchEvent(new Event("gda-reconnected"));
      showBanner("connected", "Reconnected.");
    } else {
      showBanner("connected", "");
    }
  }
}

// Chromium calls a window's listeners in the order of registration, and this one must precede Voila's.
addEventListener("beforeunload", (event) => document.querySelector(".gda-storage")?.confirmLeaving?.(event), true);

// The prerendered page shows the default run, so skip it if the URL has settings.
const prerenderData = location.search ? null : document.getElementById("gda-prerender-data");
if (prerenderData) {
  showPrerenderedPage(prerenderData.textContent);
  window.gdaPlotly.finally(startVoila);
} else {
  startVoila();
}
for (const type of ["pointerdown", "keydown"]) addEventListener(type, releaseReload, true);
monitorConnection();
