// The script of the HTML file that export.py writes. With the URL fragment #play, it plays in a loop.
import { createElement } from "../widgets/dom.js";
import { renderGraphView } from "../widgets/player/graph_view.js";
import { renderPlayBar } from "../widgets/player/play_bar.js";
import { getGroup } from "../widgets/player/shared.js";
import { fitFigure, measureViewport } from "../widgets/plot.js";

const FRAME_DURATION_MS = 450;
const PLOT_CONFIG = { displayModeBar: false, showTips: false, typesetMath: false };

function decompress(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}
const readCompressedText = (id) => decompress(document.getElementById(id).textContent).text();

// A widget model with constant traits. Without Python to acknowledge a position, the play bar keeps the playhead.
const createModel = (traits) => ({ get: (name) => traits[name], on() {}, send() {} });

document.head.append(createElement("script", {}, await readCompressedText("plotly-script")));
const pool = JSON.parse(await readCompressedText("pool"));
const { template, positions, byStage, readouts, plots } = JSON.parse(await readCompressedText("frames"), (_, value) => pool[value?.poolIndex] ?? value);
const plotElements = document.querySelectorAll(".plot");
const loops = location.hash === "#play";
const bar = { positions, index: 0, playing: loops, loops, period: FRAME_DURATION_MS, byStage, isComplete: true };
const barModel = createModel({ _options: { group: "animation" }, _bar: bar });
const group = getGroup(barModel);

for (const [index, { name, descriptions, ranges, bytes }] of plots.entries()) {
  if (!descriptions) continue;
  const model = createModel({
    _options: { group: "animation", name },
    _frames: { count: descriptions.length, descriptions },
    _index: 0,
    _chunk_0: { ranges, bytes: new DataView(await decompress(bytes).arrayBuffer()) },
    _highlights: { nodeSet: name },
  });
  plotElements[index].classList.add("gda-canvas-view", `gda-graph-${name}`);
  renderGraphView({ model, el: plotElements[index] });
}

async function showReadoutsAndPlots() {
  const index = group.playhead?.index ?? 0;
  const createReadout = ([name, text]) => createElement("span", { id: name }, `${name} `, createElement("b", {}, text));
  document.getElementById("readouts").replaceChildren(...readouts[index].map(createReadout));
  const renderPlot = ({ figures }, plotIndex) => {
    if (!figures) return null;
    const { data, layout } = structuredClone({ ...figures[index], layout: { ...figures[index].layout, template } });
    fitFigure(layout, measureViewport(plotElements[plotIndex]));
    return Plotly.react(plotElements[plotIndex], data, layout, PLOT_CONFIG);
  };
  await Promise.all(plots.map(renderPlot));
  await new Promise(requestAnimationFrame);
  document.body.dataset.shown = index;
}

group.addEventListener("playhead", showReadoutsAndPlots);
window.onresize = showReadoutsAndPlots;
renderPlayBar({ model: barModel, el: document.querySelector(".gda-play-bar") });
await showReadoutsAndPlots();
