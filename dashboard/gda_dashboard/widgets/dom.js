// DOM and timing helpers for all front ends.
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const waitForFrame = () => new Promise(requestAnimationFrame);
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
