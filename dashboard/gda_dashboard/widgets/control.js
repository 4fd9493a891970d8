// The front end of controls.py. User input is sent as text, and validated in Python.
import { createElement } from "./dom.js";

// Each factory returns its elements, and a function that displays a value in them.
const INPUT_FACTORIES = {
  select({ options }, sendText) {
    const select = createElement("select", { onchange: () => sendText(select.value) });
    select.append(...options.map(([value, title]) => new Option(title, value)));
    return [[select], ([text]) => (select.value = text)];
  },

  checkbox(_, sendText) {
    const box = createElement("input", { type: "checkbox", onchange: () => sendText(String(box.checked)) });
    return [[box], ([text]) => (box.checked = text === "True")];
  },

  text(_, sendText) {
    const field = createElement("input", { type: "text", spellcheck: false });
    // Browsers fire no change event if the text equals the previous one, but it must still clear a refusal.
    const commitText = () => {
      if (field.typing) sendText(field.value);
      field.typing = false;
    };
    const show = (texts) => {
      if (field.typing) return;
      field.value = texts.join(" – ");
      field.style.setProperty("--characters", field.value.length);
    };
    field.oninput = () => (field.typing = true);
    field.onblur = commitText;
    field.onchange = () => {
      field.typing = false;
      sendText(field.value);
    };
    field.addEventListener("keyup", ({ key, isComposing }) => key === "Enter" && !isComposing && commitText());
    return [[field], show];
  },

  slider({ handles, min, max, step, stops }, sendText) {
    const [[field], showText] = INPUT_FACTORIES.text({}, sendText);
    const toSliderValue = (text) => (stops ? Math.max(0, stops.findLastIndex((stop) => +stop <= +text)) : text);
    const sliders = Array.from({ length: handles }, () => createElement("input", { type: "range", role: "slider", min, max, step }));
    const track = createElement("div", { className: "gda-track" });
    const getFraction = (slider) => (slider.value - min) / (max - min || 1);
    let displayedTexts = [];
    function show(texts, typedText) {
      displayedTexts = texts;
      showText(typedText ? [typedText] : texts);
      for (const [i, text] of texts.entries()) Object.assign(sliders[i], { value: toSliderValue(text), ariaValueText: text });
      track.style.cssText = `--from: ${handles > 1 ? getFraction(sliders[0]) : 0}; --to: ${getFraction(sliders.at(-1))}`;
    }
    sliders.forEach((slider, i) => {
      // The input events of one drag, or of one held key, form one undo step.
      let isDragging = false;
      for (const type of ["pointerdown", "pointerup", "keyup"]) slider.addEventListener(type, () => (isDragging = false));
      slider.oninput = () => {
        // Moving one handle past the other moves both, so the bounds never cross.
        const moved = stops?.[slider.value] ?? slider.value;
        const isUnaffected = (other, j) => j !== i && other && (j - i) * (other - moved) > 0;
        show(sliders.map((_, j) => (isUnaffected(displayedTexts[j], j) ? displayedTexts[j] : moved)));
        sendText(displayedTexts.join(" – "), isDragging);
        isDragging = true;
      };
    });
    // The two range inputs overlap. Raise the one whose handle is nearer to the pointer.
    track.onpointermove = ({ offsetX, buttons }) => {
      const upper = offsetX / track.clientWidth > (getFraction(sliders[0]) + getFraction(sliders.at(-1))) / 2;
      if (!buttons) sliders[0].style.zIndex = upper ? 1 : 2;
    };
    track.append(...sliders);
    field.className = "gda-typed";
    return [[field, track], show];
  },
};

function render({ model, el }) {
  const label = createElement("label");
  const errorMessage = createElement("div", { className: "gda-problem", role: "alert" });
  let inputSignature, showValue, queuedMessage;
  let isInFlight = false;

  // At most one message is in flight, and only the latest value is queued.
  function sendText(text, isDragging = false) {
    el.dataset.pending = "";
    queuedMessage = isInFlight ? [text, isDragging && (queuedMessage?.[1] ?? true)] : undefined;
    if (!isInFlight) model.send({ text, isDragging });
    isInFlight = true;
  }

  function show() {
    const view = model.get("_view");
    if (inputSignature !== JSON.stringify(view.input)) {
      const focused = [...el.querySelectorAll("input, select")].indexOf(document.activeElement);
      const [elements, showTexts] = INPUT_FACTORIES[view.input.kind](view.input, sendText);
      el.replaceChildren(label, ...elements, errorMessage);
      const inputs = el.querySelectorAll("input, select");
      label.htmlFor = inputs[inputs.length - 1].id = `gda-input-${Math.random()}`;
      inputs[focused]?.focus();
      [inputSignature, showValue, el.dataset.kind] = [JSON.stringify(view.input), showTexts, view.input.kind];
    }
    if (label.innerHTML !== view.label) label.innerHTML = view.label;
    errorMessage.textContent = view.error ?? "";
    el.title = view.disabled || view.help;
    el.toggleAttribute("data-auto", view.auto);
    const inputs = [...el.querySelectorAll("input, select")];
    const labelSuffixes = { 1: [""], 2: [", typed", ""], 3: [", typed", ", lower", ", upper"] }[inputs.length];
    for (const [i, input] of inputs.entries()) {
      const ariaLabel = label.textContent + labelSuffixes[i];
      Object.assign(input, { disabled: !!view.disabled, ariaLabel, ariaDescription: el.title });
    }
    if (!isInFlight) showValue(view.texts ?? [], view.typed);
  }

  // anywidget's views read their CSS classes once, and ignore later changes.
  let classes = model.get("_dom_classes");
  model.on("change:_dom_classes", () => {
    el.classList.remove(...classes);
    classes = model.get("_dom_classes");
    el.classList.add(...classes);
  });
  model.on("change:_view", show);
  model.on("msg:custom", () => {
    isInFlight = false;
    if (queuedMessage) return sendText(...queuedMessage);
    delete el.dataset.pending;
    show();
  });
  show();
}

export default { render };
