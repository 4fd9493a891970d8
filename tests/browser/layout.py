"""Find the elements that overflow the window, or whose text is too small."""

PROJECTOR_FONT_SIZE = 22

LIST_OVERFLOWS_SCRIPT = """checksHeight => [...document.querySelectorAll(
    '.gda-header button, .gda-main :is(.gda-card, .gda-plot, .gda-control, .jupyter-button, .gda-readouts b)'
)].filter(element => {
    const {left, right, bottom, width} = element.getBoundingClientRect();
    const isClipped = element.matches('.gda-card') && (element.scrollWidth > element.clientWidth + 1
        || (checksHeight && element.scrollHeight > element.clientHeight + 1));
    // On a phone, the tab bar scrolls.
    const maxRight = element.matches('nav > *') ? (innerWidth < 820 ? Infinity
        : element.parentNode.getBoundingClientRect().right + 1) : innerWidth;
    const isOutside = (left < 0 && !element.matches('nav > *')) || right > maxRight;
    return width && (isOutside || (checksHeight && bottom > innerHeight) || isClipped);
}).map(element => element.className)"""
# Subscripts and superscripts are exempt, and a font size of 0 hides the text.
LIST_SMALL_TEXT_SCRIPT = """minSize => [...document.querySelectorAll('.gda-app *')].filter(element => {
    const size = parseFloat(getComputedStyle(element).fontSize);
    const hasText = element.matches('text, select, input[type=text], mjx-container')
        || [...element.childNodes].some(node => node.nodeType === Node.TEXT_NODE && node.data.trim());
    return hasText && size > 0 && size < minSize && element.checkVisibility()
        && !element.closest('sub, sup, tspan, mjx-container *, .modebar-container');
}).map(element => `${element.getAttribute('class')}: ${element.textContent}`)"""


def list_overflows(dashboard, checks_height=False):
    """Return the classes of the cards and controls that extend past the window, or whose content is clipped."""
    return dashboard.page.evaluate(LIST_OVERFLOWS_SCRIPT, checks_height)


def list_small_text(dashboard):
    """Return the visible text that is smaller than `PROJECTOR_FONT_SIZE`, including that of plots."""
    return dashboard.page.evaluate(LIST_SMALL_TEXT_SCRIPT, PROJECTOR_FONT_SIZE)
