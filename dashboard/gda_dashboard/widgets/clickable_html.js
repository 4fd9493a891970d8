// The front end of clickable_html.py.
function render({ model, el }) {
  function update() {
    // Replacing the markup would otherwise drop the keyboard focus.
    const focusedValue = el.contains(document.activeElement) && document.activeElement.dataset.value;
    el.innerHTML = model.get("value");
    if (focusedValue) el.querySelector(`[data-value="${CSS.escape(focusedValue)}"]`)?.focus();
  }
  el.addEventListener("click", ({ target }) => {
    const value = target.closest("[data-value]")?.dataset.value;
    if (value !== undefined) model.send({ event: "click", value });
  });
  model.on("change:value", update);
  update();
}

export default { render };
