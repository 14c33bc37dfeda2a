// The graph, what the controls ask for, and small helpers.
// Names reach the page as text nodes only, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const graph = JSON.parse(byId("graph").textContent);
const { edges, names } = graph;
const attribute = (name) => graph.attributes.find((candidate) => candidate.name === name);
const layerNumbers = new Map(graph.layers.map(([name], number) => [name, number]));
// The layer of each row, where the rows are copies.
const nodeLayers = graph.copies ? attribute("layer").values.map((name) => layerNumbers.get(name)) : [];
const edgeRows = edges.source.map((_, row) => row);
const layerEdges = Map.groupBy(edgeRows.filter((row) => !edges.coupling[row]), (row) => edges.layer[row]);
const layerWeights = graph.layers.map((_, layer) => (
  (layerEdges.get(layer) ?? []).map((row) => edges.weight[row]).sort((a, b) => a - b)
));

// The rows that are lit, and the entry of the legend that lit them, if one did.
const choice = { rows: new Set(), group: null };

// Everything is drawn from the controls as they stand, so the two cannot disagree.
function settings() {
  const share = byId("weight").value / 100;
  return {
    shown: [...byId("layers").querySelectorAll("input")].map((box) => box.checked),
    // Each layer loses the same share of its edges, whatever its scale. Equal weights stay together.
    least: layerWeights.map((weights) => weights[Math.floor(share * (weights.length - 1) + 1e-9)] ?? 0),
    layout: byId("layout").value,
    color: graph.attributes[byId("color").value],
    size: graph.attributes[byId("size").value],
    line: graph.edgeAttributes[byId("line").value],
  };
}

function isEdgeShown(row, { shown, least }) {
  const layer = edges.layer[row];
  const hasEnds = !graph.copies || (shown[nodeLayers[edges.source[row]]] && shown[nodeLayers[edges.target[row]]]);
  return hasEnds && shown[layer] && edges.weight[row] >= least[layer];
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function spelled(value) {
  if (typeof value !== "number" || Number.isSafeInteger(value)) return String(value);
  const size = Math.abs(value);
  return String(size >= 1000 && size < 1e15 ? Math.round(value) : Number(value.toPrecision(3)));
}

function blend(first, last, share) {
  if (typeof first === "number") return first + share * (last - first);
  const channel = (color, at) => parseInt(color.slice(at, at + 2), 16);
  const mixed = [1, 3, 5].map((at) => blend(channel(first, at), channel(last, at), share));
  return `rgb(${mixed.map(Math.round)})`;
}

// Turns a style rule into a function from a value to its look.
function look(rule, otherwise) {
  if (!rule) return () => otherwise;
  if (rule.pairs) {
    const looks = new Map(rule.pairs);
    return (value) => looks.get(value) ?? otherwise;
  }
  const [low, high] = rule.limits;
  const share = (value) => Math.min(1, Math.max(0, (value - low) / (high - low)));
  return (value) => (value === null ? otherwise : blend(...rule.looks, share(value)));
}
