// Renders the widget tree that prerender.py serializes, and removes it once the live widgets have painted.
import { createElement, sleep, waitForFrame } from "../../widgets/dom.js";
import { createStyle, decodeBase64, importScripts, WidgetTree } from "../../widgets/widget_tree.js";

const SETTLE_TIMEOUT_MS = 3000;
const decodeBytes = (_, value) => (value?.base64 ? new DataView(decodeBase64(value.base64).buffer) : value);

// Hide the prerendered widgets from selectors and screen readers while the live widgets also exist.
function moveToShadowRoot(host) {
  const plotlyRules = [...document.querySelectorAll("style[id^='plotly.js-style']")].flatMap(({ sheet }) => [...sheet.cssRules]);
  const style = createElement("style", { textContent: plotlyRules.map((rule) => rule.cssText).join("") });
  host.ariaHidden = true;
  host.attachShadow({ mode: "closed" }).append(style, ...host.children);
}

function waitForLiveApp() {
  return new Promise((resolve) => {
    const findApp = () => {
      const app = document.querySelector(".gda-app:not(.gda-prerendered)");
      if (app) resolve(app, observer.disconnect());
    };
    const observer = new MutationObserver(findApp);
    observer.observe(document.body, { childList: true, subtree: true, attributeFilter: ["class"] });
    findApp();
  });
}

export async function showPrerenderedPage(json) {
  const { root, scripts, css } = JSON.parse(json, decodeBytes);
  const tree = new WidgetTree(await importScripts(scripts));
  const fieldset = createElement("fieldset", { disabled: true });
  const host = document.body.appendChild(createElement("div", { id: "gda-prerender" }, createStyle(css), fieldset));
  root.state._dom_classes.push("gda-prerendered", "gda-standalone", "gda-busy");
  tree.render(root, fieldset);

  const app = await waitForLiveApp();
  moveToShadowRoot(host);
  while (!app.settled) await waitForFrame();
  await Promise.race([app.settled(), sleep(SETTLE_TIMEOUT_MS)]);
  host.remove();
  await tree.dispose();
}
