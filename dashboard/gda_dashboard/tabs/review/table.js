// The front end of ReviewTable. Python sorts and filters, and sends the rows around the viewport.
import { createElement } from "../../widgets/dom.js";
import { observeTraits, syncClasses } from "../../widgets/player/shared.js";
import { createClassTag, createImage, createSpan, formatCount, formatPercentage } from "./elements.js";

const ROW_HEIGHT_EM = 2.3;
const SCROLL_STEP_ROWS = 10;
const COLUMN_TITLES = { identifier: "Identifier", prediction: "Prediction", confidence: "Confidence", novelty: "Novelty", label: "Label" };

function createMeter(value, text) {
  const meter = createSpan("gda-review-meter", text);
  meter.style.setProperty("--value", value);
  return meter;
}

function createRow(row, index, { classes, hasNovelty }) {
  const label = row.label < 0 ? [] : [createClassTag(classes[row.label])];
  if (row.isHandLabelled) label.push(createElement("small", { title: "Labelled by hand" }, "✎"));
  const cells = [
    [createElement("input", { type: "checkbox", checked: row.isSelected, tabIndex: -1, ariaLabel: `Select ${row.identifier}` })],
    [...(row.image ? [createImage(row)] : []), createElement("span", { title: row.identifier }, row.identifier)],
    [createClassTag(classes[row.prediction])],
    [createMeter(row.confidence, formatPercentage(row.confidence))],
    ...(hasNovelty ? [[createMeter(row.novelty, row.novelty.toFixed(2))]] : []),
    label,
  ];
  const properties = { className: "gda-review-row", role: "row", ariaSelected: row.isSelected, ariaRowIndex: index + 2 };
  const element = createElement("div", properties, ...cells.map((children) => createElement("div", { role: "gridcell" }, ...children)));
  element.dataset.node = row.node;
  return element;
}

function setOptions(select, options, value) {
  // Replacing the options would close an open menu whenever the run updates.
  const signature = JSON.stringify(options);
  if (select.signature !== signature) select.replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  Object.assign(select, { signature, value });
}

function renderTable({ model, el }) {
  const controller = new AbortController();
  const { signal } = controller;
  const send = (event, fields) => model.send({ event, ...fields });
  const classFilter = createElement("select", { className: "gda-review-class-filter", ariaLabel: "Predicted class" });
  classFilter.onchange = () => send("filter", { name: "class", value: Number(classFilter.value) });
  const subsetFilter = createElement("select", { className: "gda-review-subset", ariaLabel: "Rows" });
  subsetFilter.onchange = () => send("filter", { name: "subset", value: subsetFilter.value });
  const search = createElement("input", { type: "text", className: "gda-review-search", placeholder: "Find identifier", ariaLabel: "Find identifier" });
  search.oninput = () => send("search", { text: search.value });
  const lassoButton = createElement("button", { className: "gda-review-lasso", title: "Lists the rows outside the lasso again", onclick: () => send("deselect") }, "Lasso ×");
  const count = createSpan("gda-review-count");
  const selectAll = createElement("input", { type: "checkbox", className: "gda-review-select-all", ariaLabel: "Select all listed rows" });
  selectAll.onchange = () => send("select-all", { selected: selectAll.checked });
  const headers = Object.entries(COLUMN_TITLES).map(([column, title]) => {
    const button = createElement("button", { className: `gda-review-sort-${column}`, onclick: () => send("sort", { column }) }, title);
    return createElement("div", { role: "columnheader", column }, button);
  });
  const header = createElement("div", { className: "gda-review-header", role: "row" }, createElement("div", { role: "columnheader" }, selectAll), ...headers);
  const body = createElement("div", { className: "gda-review-rows", role: "rowgroup" });
  const viewport = createElement("div", { className: "gda-review-viewport", role: "grid", tabIndex: 0, ariaLabel: "Target rows", ariaMultiSelectable: true }, header, body);
  el.append(createElement("div", { className: "gda-review-filters" }, classFilter, subsetFilter, search, lassoButton, count), viewport);

  const getRowHeight = () => Math.round(ROW_HEIGHT_EM * Number.parseFloat(getComputedStyle(el).fontSize)) || 32;
  let requestedIndex = 0;

  function update() {
    const content = model.get("content");
    if (!content.rows) return;
    const { rows, offset, rowCount, totalCount } = content;
    setOptions(classFilter, [[-1, "All classes"], ...content.classes.map(({ name }, index) => [index, name])], content.classIndex);
    setOptions(subsetFilter, content.subsets.map((name) => [name, name === "all" ? "All rows" : name[0].toUpperCase() + name.slice(1)]), content.subset);
    if (document.activeElement !== search) search.value = content.search;
    lassoButton.hidden = !content.hasLassoFilter;
    count.textContent = rowCount === totalCount ? `${formatCount(totalCount)} rows` : `${formatCount(rowCount)} of ${formatCount(totalCount)}`;
    selectAll.checked = content.areAllSelected;
    for (const cell of headers) {
      cell.ariaSort = cell.column === content.sort ? (content.descending ? "descending" : "ascending") : null;
      cell.hidden = cell.column === "novelty" && !content.hasNovelty;
    }
    const rowHeight = getRowHeight();
    viewport.ariaRowCount = rowCount + 1;
    viewport.style.setProperty("--row-height", `${rowHeight}px`);
    Object.assign(body.style, { height: `${rowCount * rowHeight}px`, paddingTop: `${offset * rowHeight}px` });
    body.replaceChildren(...rows.map((row, index) => createRow(row, offset + index, content)));
  }

  function requestRows() {
    const index = Math.floor(viewport.scrollTop / getRowHeight());
    if (Math.abs(index - requestedIndex) < SCROLL_STEP_ROWS) return;
    requestedIndex = index;
    send("scroll", { index });
  }

  function scrollToRow({ scrollTo }) {
    const [rowHeight, top] = [getRowHeight(), scrollTo * getRowHeight()];
    viewport.scrollTop = Math.min(top, Math.max(viewport.scrollTop, top + rowHeight + header.offsetHeight - viewport.clientHeight));
    requestedIndex = scrollTo;
    requestRows();
  }

  viewport.onscroll = requestRows;
  // An update replaces the rows, which would cancel a click between its press and its release.
  body.onpointerdown = (event) => {
    if (event.pointerType === "mouse" && event.button === 0) selectRow(event);
  };
  body.onclick = (event) => {
    event.preventDefault();
    if (body.pointerType !== "mouse") selectRow(event);
  };
  body.addEventListener("pointerdown", ({ pointerType }) => Object.assign(body, { pointerType }));
  function selectRow(event) {
    const row = event.target.closest("[data-node]");
    if (!row) return;
    const isToggle = event.ctrlKey || event.metaKey || row.firstChild.contains(event.target);
    send("row", { node: Number(row.dataset.node), mode: event.shiftKey ? "range" : isToggle ? "toggle" : "replace" });
  }
  viewport.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) send("move", { step });
    else if (event.key === "a" && (event.ctrlKey || event.metaKey)) send("select-all", { selected: true });
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  // The row height follows the font size, and hiding the tab resets the scroll position.
  const resizeObserver = new ResizeObserver(() => {
    update();
    requestRows();
  });
  resizeObserver.observe(viewport);
  model.on("msg:custom", scrollToRow);
  syncClasses(model, el, signal);
  observeTraits(model, ["content"], update, signal);
  update();
  return () => {
    controller.abort();
    resizeObserver.disconnect();
    model.off("msg:custom", scrollToRow);
  };
}

export default { render: renderTable };
