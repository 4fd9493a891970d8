// Renders the widget trees of serialization.py without ipywidgets' front end: on the prerendered page and the static site.
import { createElement } from "./dom.js";

const CLASS_BY_VIEW = {
  BoxView: "widget-box",
  VBoxView: "widget-box widget-vbox",
  HTMLView: "widget-html",
  HTMLMathView: "widget-html",
  ButtonView: "jupyter-button",
};

// The subset of ipywidgets' style sheet that the dashboard depends on.
const BASE_CSS = `
:where(.widget-box) { display: flex; overflow: auto; }
:where(.widget-vbox) { flex-direction: column; }
:where(.widget-html) { display: flex; align-items: baseline; }
:where(.widget-html-content) { flex: 1; align-self: stretch; }
:where(.jupyter-button) { overflow: hidden; white-space: nowrap; }
`;

export const decodeBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
export const createStyle = (css) => createElement("style", { textContent: BASE_CSS + css });
export const importScripts = (sources) => Promise.all(sources.map((source) => import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })))));

// A widget's element, and the part of anywidget's model that the widgets use.
class WidgetView {
  constructor({ id, view }, onMessage) {
    Object.assign(this, { id, view, traits: {}, listeners: [], classes: [], childIds: new Set() });
    this.send = (message) => onMessage(this, message);
    this.el = createElement(view === "ButtonView" ? "button" : "div", { className: CLASS_BY_VIEW[view] ?? "" });
    if (view === "ButtonView") this.el.onclick = () => this.send({ event: "press" });
    if (view.startsWith("HTML")) this.el.append(createElement("div", { className: "widget-html-content" }));
  }

  get = (name) => this.traits[name];
  on = (event, listener) => this.listeners.push([event, listener]);
  off = (event, listener) => {
    this.listeners = this.listeners.filter((pair) => pair[0] !== event || pair[1] !== listener);
  };

  emit(event, ...values) {
    for (const [name, listener] of [...this.listeners]) if (name === event) listener(...values);
  }

  // A trait has changed unless it is identical (===) to the previous value.
  update(traits, flex) {
    const changedNames = Object.keys(traits).filter((name) => traits[name] !== this.traits[name]);
    Object.assign(this.traits, traits);
    this.el.classList.remove(...this.classes.filter((name) => !traits._dom_classes.includes(name)));
    this.el.classList.add(...traits._dom_classes);
    this.classes = traits._dom_classes;
    this.el.style.flex = flex ?? "";
    if (this.view === "ButtonView") Object.assign(this.el, { textContent: traits.description, disabled: traits.disabled, title: traits.tooltip ?? "" });
    if (this.view.startsWith("HTML") && changedNames.includes("value")) this.el.firstChild.innerHTML = traits.value;
    for (const name of changedNames) this.emit(`change:${name}`);
  }
}

// `modules` are the widgets' scripts. `onMessage(view, message)` receives their input, and `getTraits(node)` supplies their state.
export class WidgetTree {
  constructor(modules, { onMessage = () => {}, getTraits = (node) => node.state } = {}) {
    Object.assign(this, { modules, onMessage, getTraits, views: new Map() });
  }

  // Show `node` as the child of `parent` at `index`. A widget that was shown before keeps its view.
  render(node, parent, index = 0) {
    const { views } = this;
    const isNew = !views.has(node.id);
    if (isNew) views.set(node.id, new WidgetView(node, this.onMessage));
    const view = views.get(node.id);
    if (parent.children[index] !== view.el) parent.insertBefore(view.el, parent.children[index] ?? null);
    view.update(this.getTraits(node), node.flex);
    if (isNew && "script" in node) view.cleanUp = this.modules[node.script].default.render({ model: view, el: view.el });
    const children = node.children ?? [];
    const childIds = new Set(children.map(({ id }) => id));
    for (const id of view.childIds) if (!childIds.has(id) && views.get(id).el.parentNode === view.el) views.get(id).el.remove();
    view.childIds = childIds;
    for (const [childIndex, child] of children.entries()) this.render(child, view.el, childIndex);
    return view;
  }

  async dispose() {
    for (const view of this.views.values()) (await view.cleanUp)?.();
  }
}
