// The front end of play_bar.py. It moves the playhead at once, and reports the position to Python afterwards.
import { createElement } from "../dom.js";
import { getGroup, observeTraits, syncClasses, updateGroup } from "./shared.js";

const MIN_REPORT_INTERVAL_MS = 100;
const BUTTON_TITLES = {
  first: "Go to the starting graph (Home)",
  previous: "Step back (left arrow)",
  play: "Play or pause (space)",
  next: "Step forward (right arrow)",
  last: "Go to the end (End)",
};
const ACTION_BY_KEY = { " ": "play", ArrowLeft: "previous", ArrowRight: "next", PageUp: "previous", PageDown: "next", Home: "first", End: "last" };
const STAGE_TITLES = {
  weights: "Move weight to short edges whose ends agree, within the degree bounds.",
  prune: "Remove the edges whose weight is below W min.",
  basis: "Compute each graph's lowest-frequency Fourier vectors.",
  labels: "Fit the known labels with coefficients that stay close across the domains.",
};

// Run the bar's keyboard shortcuts. Space presses a control only if the keyboard moved the focus to it.
function addShortcuts(el, actions, signal) {
  let pointerTarget = null;
  document.addEventListener("pointerdown", ({ target }) => (pointerTarget = target), { signal, capture: true });
  const handleKey = (event) => {
    const { key, target } = event;
    if (key === "Tab") pointerTarget = null;
    const scope = el.closest(".gda-standalone") ? document : el.closest(".gda-app, .gda-player");
    if (!ACTION_BY_KEY[key] || !el.offsetParent || !scope?.contains(target) || el.closest(".gda-prerendered")) return;
    const control = target.closest("button, select, summary, a, [type=checkbox]");
    const wasClicked = control && pointerTarget && (control.contains(pointerTarget) || [...(control.labels ?? [])].some((label) => label.contains(pointerTarget)));
    const isTyping = target.closest("input:not([type=checkbox], [type=range]), textarea, [contenteditable]");
    const usesKey = key === " " ? control && !wasClicked && !el.contains(control) : target.closest("select, [type=range]") && !el.contains(target);
    if (isTyping || usesKey || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    // Firefox presses a button when Space is released, even if the keydown was cancelled.
    event.preventDefault();
    if (event.type === "keydown" && !(event.repeat && key === " ")) actions[ACTION_BY_KEY[key]]();
  };
  for (const type of ["keydown", "keyup"]) document.addEventListener(type, handleKey, { signal });
}

export function renderPlayBar({ model, el }) {
  const controller = new AbortController();
  const { signal } = controller;
  const group = getGroup(model);
  // `local` is the position that Python has not yet acknowledged.
  let [local, reportId, isDirty, reportTimer, playTimer, reportTime] = [null, null, false, null, null, -Infinity];
  const getBar = () => ({ ...model.get("_bar"), ...local });
  const getLastIndex = () => model.get("_bar").positions.length - 1;

  function report() {
    if (reportId || reportTimer || !isDirty) return;
    const send = () => {
      [reportId, reportTimer, isDirty, reportTime] = [`${Math.random()}`, null, false, performance.now()];
      model.send({ event: "seek", id: reportId, ...local });
    };
    const delay = reportTime + MIN_REPORT_INTERVAL_MS - performance.now();
    if (delay > 0) reportTimer = setTimeout(send, delay);
    else send();
  }

  function seek(requestedIndex, playing = false) {
    const index = Math.min(Math.max(requestedIndex, 0), getLastIndex());
    const isLast = index === getLastIndex();
    [local, isDirty] = [{ index, playing }, true];
    el.dataset.pending = "";
    updateGroup(group, "playhead", { index, isLast, stepDuration: playing ? getBar().period : Infinity });
    show();
    report();
  }

  function handleAcknowledgement() {
    if (!reportId || model.get("_acknowledged") !== reportId) return;
    reportId = null;
    if (isDirty) return report();
    local = null;
    delete el.dataset.pending;
    updateGroup(group, "playhead", null);
    show();
  }

  function advance() {
    playTimer = null;
    const { index, playing, isComplete, loops } = getBar();
    if (!playing || signal.aborted) return;
    if (!el.offsetParent) seek(index);
    else if (loops) seek((index + 1) % (getLastIndex() + 1), true);
    else seek(index + 1, index + 1 < getLastIndex() || !isComplete);
  }

  const actions = {
    first: () => seek(0),
    previous: () => seek(getBar().index - 1),
    play() {
      const { index, playing } = getBar();
      seek(!playing && index === getLastIndex() ? 0 : index, !playing);
    },
    next: () => seek(getBar().index + 1),
    last: () => seek(Infinity),
  };
  const buttons = Object.fromEntries(
    Object.entries(BUTTON_TITLES).map(([name, title]) => {
      const ariaLabel = name[0].toUpperCase() + name.slice(1);
      return [name, createElement("button", { className: `gda-icon gda-${name}`, title, ariaLabel, onclick: actions[name] })];
    }),
  );
  const label = createElement("span");
  const slider = createElement("input", { type: "range", min: 0, step: 1, oninput: () => seek(+slider.value) });
  const field = createElement("input", { type: "text", inputMode: "numeric", className: "gda-typed", spellcheck: false });
  const problem = createElement("div", { className: "gda-problem", role: "alert" });
  const count = createElement("span", { className: "gda-count" });
  const iteration = createElement("b");
  const stages = Object.entries(STAGE_TITLES).map(([stage, title]) => createElement("span", { title }, stage));
  const strip = createElement("div", { className: "gda-stages" }, iteration, ...stages.flatMap((stage) => [" › ", stage]).slice(1));
  const control = createElement("div", { className: "gda-iteration" }, label, field, slider, count, problem);
  field.oninput = () => (field.isEdited = true);
  field.onblur = () => {
    field.isEdited = false;
    show();
  };
  const commitField = () => {
    const text = field.value.trim();
    field.isEdited = false;
    if (/^\d+$/.test(text) && +text <= getLastIndex()) return seek(+text);
    show();
    problem.textContent = `${label.textContent} must be a whole number from 0 to ${getLastIndex()}, not “${text.slice(0, 20)}”.`;
  };
  field.onchange = commitField;
  // Firefox fires no change event for text that a script, such as an input tool, has inserted.
  field.onkeyup = ({ key }) => key === "Enter" && field.isEdited && commitField();
  el.append(...Object.values(buttons), control, strip);
  Object.assign(el, { role: "group", ariaLabel: "Playback" });
  el.dataset.lmSuppressShortcuts = true;

  function setText(element, text) {
    if (element.textContent !== text) element.textContent = text;
  }

  function show() {
    const { positions, index, playing, period, byStage, hidesSlider } = getBar();
    const [currentIteration, currentStage] = positions[Math.min(index, getLastIndex())];
    setText(label, byStage ? "Step" : "Iteration");
    setText(count, `of ${getLastIndex()}`);
    setText(iteration, byStage || currentIteration !== index ? `iteration ${currentIteration}` : "");
    setText(problem, "");
    const disabled = !getLastIndex();
    Object.assign(slider, { max: getLastIndex(), value: index, disabled, ariaLabel: label.textContent });
    Object.assign(field, { disabled, ariaLabel: `${label.textContent}, typed` }, field.isEdited ? {} : { value: index });
    field.style.width = `${String(getLastIndex()).length + 1.5}ch`;
    slider.ariaValueText = `iteration ${currentIteration}${byStage ? `, ${currentStage}` : ""}`;
    Object.assign(control, { hidden: !!hidesSlider, title: disabled ? "This run has only its starting graph." : "" });
    for (const stage of stages) stage.classList.toggle("gda-current", byStage && stage.textContent === currentStage);
    buttons.play.classList.toggle("gda-playing", playing);
    buttons.play.ariaLabel = playing ? "Pause" : "Play";
    if (playing && !playTimer) playTimer = setTimeout(advance, period);
  }

  observeTraits(model, ["_bar"], show, signal);
  observeTraits(model, ["_acknowledged"], handleAcknowledgement, signal);
  const resendReport = () => {
    [reportId, isDirty] = [null, !!local];
    report();
  };
  window.addEventListener("gda-reconnected", resendReport, { signal });
  syncClasses(model, el, signal);
  addShortcuts(el, actions, signal);
  show();
  return () => {
    controller.abort();
    if (local) updateGroup(group, "playhead", null);
  };
}

export default { render: renderPlayBar };
