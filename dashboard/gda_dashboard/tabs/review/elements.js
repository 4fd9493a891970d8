// The elements that the table and the card share. User-supplied text is only ever inserted as text nodes.
import { createElement } from "../../widgets/dom.js";

export const formatCount = (count) => count.toLocaleString("en");
export const formatPercentage = (fraction) => `${Math.round(100 * fraction)}%`;
export const createSpan = (className, ...children) => createElement("span", { className }, ...children);
export const createImage = ({ image, identifier }) => createElement("img", { src: image, alt: `Image of ${identifier}` });

export function createClassTag({ name, colour }) {
  const tag = createElement("span", { className: "gda-review-class", title: name }, name);
  tag.style.setProperty("--class-colour", colour);
  return tag;
}
