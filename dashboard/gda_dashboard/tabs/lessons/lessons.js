// Keyboard shortcuts and scrolling of the Lessons tab. Each key clicks one button. Presentation remotes send Page Down and Page Up.
const BUTTON_BY_KEY = { n: "forward", pagedown: "forward", b: "back", pageup: "back" };
const PLAYBACK_KEYS = new Set([" ", "ArrowLeft", "ArrowRight", "Home", "End"]);

function render({ el }) {
  el.hidden = true;
  function handleKeyDown(event) {
    const tab = el.closest(".gda-panel-lessons");
    const hasFocus = el.closest(".gda-standalone") || el.closest(".gda-app")?.contains(event.target);
    const isTyping = event.key.length === 1 && event.target.closest?.("input[type=text], textarea, select");
    if (!tab?.offsetParent || !hasFocus || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    // Playing or stepping during a prediction would reveal the answer.
    if (PLAYBACK_KEYS.has(event.key) && tab.querySelector(".gda-predicting")?.offsetParent) event.stopImmediatePropagation();
    const findVisibleButtons = (name) =>
      [...tab.querySelectorAll(`.gda-lesson-${name}:enabled`)].filter((button) => button.offsetParent);
    const buttonName = BUTTON_BY_KEY[event.key.toLowerCase()];
    const button = buttonName ? findVisibleButtons(buttonName)[0] : findVisibleButtons("choice")[event.key - 1];
    if (!button) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) button.click();
  }
  // On a narrow screen the step scrolls, and its new text is at the top.
  function scrollToText({ target }) {
    const tab = el.closest(".gda-panel-lessons");
    if (!tab?.contains(target) || !target.closest(".gda-lesson-forward, .gda-lesson-back, .gda-lesson-tile")) return;
    tab.scrollTop = tab.closest(".gda-main").scrollTop = 0;
  }
  const controller = new AbortController();
  const options = { capture: true, signal: controller.signal };
  window.addEventListener("keydown", handleKeyDown, options);
  window.addEventListener("click", scrollToText, options);
  return () => controller.abort();
}

export default { render };
