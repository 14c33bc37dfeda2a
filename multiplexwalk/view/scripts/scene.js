// The picture itself, drawn by cytoscape.js.

const EDGE_WIDTHS = [1, 4];
const FONT = 12;
// More names than this would hide the picture, so they wait until the reader zooms in.
const MAX_NAMES = 60;
const LEAST_FONT = names.length > MAX_NAMES ? 13 : 0;
const crowded = edges.source.length > 600;
const STYLE = {
  ".spot": {
    "background-color": "data(color)", width: "data(size)", height: "data(size)", shape: "data(shape)",
    "border-width": 1.5, "border-color": "#fff", color: "#1c2630", "font-size": FONT,
    "text-valign": "bottom", "text-margin-y": 2, "text-outline-color": "#fff", "text-outline-width": 2,
    "min-zoomed-font-size": LEAST_FONT * devicePixelRatio,
  },
  ".named": { label: "data(name)" },
  ".spot.missing": { "border-color": graph.missing.line, "border-style": "dashed" },
  ".plane": {
    shape: "polygon", "shape-polygon-points": "data(corners)", width: "data(width)", height: "data(height)",
    "background-color": "data(color)", "background-opacity": 0.06, "border-color": "data(color)", "border-width": 1,
    label: "data(name)", color: "data(color)", "font-size": "data(font)", "font-weight": "bold",
    "text-halign": "left", "text-valign": "center", events: "no", "z-compound-depth": "bottom",
  },
  edge: {
    "line-color": "data(color)", width: "data(width)", "line-opacity": edges.source.length > 12 * names.length ? 0.25 : 0.65,
    "curve-style": crowded ? "haystack" : "bezier", "haystack-radius": 0.4, "control-point-step-size": 12,
  },
  "edge.directed": {
    "curve-style": "bezier", "target-arrow-shape": "triangle", "target-arrow-color": "data(color)",
  },
  "edge:loop": { "curve-style": "bezier", "control-point-step-size": 30 },
  "edge.coupling": { width: 1, "line-opacity": 0.25 },
  "edge.missing": { "line-style": "dashed", "curve-style": "bezier" },
  "edge.thread": { "line-style": "dashed", "curve-style": "straight", events: "no" },
  ".faded": { opacity: 0.12 },
  "edge.near": { "line-opacity": 0.9 },
  ".spot.told": { "min-zoomed-font-size": 0 },
  ".spot.chosen": {
    label: "data(name)", "border-width": 4, "border-color": "#1c2630", "font-weight": "bold", "z-index": 1,
    "font-size": "data(font)",
  },
  ".off": { display: "none" },
};

cytoscape.warnings(false);
const cy = cytoscape({
  container: byId("network"),
  style: Object.entries(STYLE).map(([selector, style]) => ({ selector, style })),
  layout: { name: "preset" },
  maxZoom: 3,
  autounselectify: true,
  boxSelectionEnabled: false,
  textureOnViewport: edges.source.length > 2000,
});

const visible = (selector) => cy.elements(selector).not(".off");
const spotId = (row, layer) => (graph.copies || layer === undefined ? `n${row}` : `n${row}-${layer}`);

// Widths follow each layer's own range of weights.
function edgeWidth(row) {
  const weights = layerWeights[edges.layer[row]];
  const range = weights.at(-1) - weights[0];
  return blend(...EDGE_WIDTHS, range > 0 ? (edges.weight[row] - weights[0]) / range : 0.25);
}

function arrange(asked) {
  const { spots, planes } = LAYOUTS[asked.layout](asked);
  const shape = look(graph.shape, "ellipse");
  const shapeValues = attribute(graph.shape?.column)?.values;
  const ids = new Set(spots.map(({ row, layer }) => spotId(row, layer)));
  const lines = edgeRows.map((row) => {
    const layer = asked.layout === "stacked" ? edges.layer[row] : undefined;
    const [source, target] = [edges.source[row], edges.target[row]].map((end) => spotId(end, layer));
    return {
      data: { id: `e${row}`, row, source, target, color: graph.missing.line, width: edgeWidth(row) },
      classes: ["link", edges.directed[row] ? "directed" : "plain", edges.coupling[row] ? "coupling" : "own"],
    };
  });
  cy.elements().remove();
  cy.add({
    nodes: [
      ...planes.map(({ layer, y, width, height, slant }) => ({
        data: {
          id: `p${layer}`, name: graph.layers[layer][0], color: graph.layers[layer][1], width, height,
          font: Math.max(14, width / 32), corners: [slant - 1, -1, 1, -1, 1 - slant, 1, -1, 1].join(" "),
        },
        position: { x: 0, y },
        classes: "plane",
      })),
      ...spots.map(({ row, layer, x, y }) => ({
        data: { id: spotId(row, layer), row, name: names[row], shape: shape(shapeValues?.[row]), font: FONT, ...graph.plain },
        position: { x, y },
        classes: "spot",
      })),
    ],
    edges: lines.filter(({ data }) => ids.has(data.source) && ids.has(data.target)),
  });
}

function paint({ color, size, line }) {
  const fill = look(color?.color, color ? graph.missing.node : graph.plain.color);
  const diameter = look(size?.size, size ? Math.min(...size.size.looks) / 1.5 : graph.plain.size);
  const stroke = look(line?.color, graph.missing.line);
  cy.nodes(".spot").forEach((node) => {
    const [tone, amount] = [color, size].map((chosen) => chosen?.values[node.data("row")]);
    node.data({ color: fill(tone), size: diameter(amount) }).toggleClass("missing", tone === null || amount === null);
    node.toggleClass("named", byId("labels").checked);
  });
  cy.edges(".link").forEach((edge) => {
    const row = edge.data("row");
    edge.data("color", line ? stroke(line.values[row]) : graph.layers[edges.layer[row]][1]);
    edge.toggleClass("missing", line?.values[row] === null && !edges.coupling[row]);
  });
}

function filter(asked) {
  cy.nodes(".spot").forEach((node) => {
    node.toggleClass("off", graph.copies && !asked.shown[nodeLayers[node.data("row")]]);
  });
  cy.edges(".link").forEach((edge) => {
    edge.toggleClass("off", !isEdgeShown(edge.data("row"), asked));
  });
}

// Lights the choice and what the filters leave of its neighbours, and returns all that is lit.
function highlight() {
  cy.edges(".thread").remove();
  cy.elements().removeClass("faded near chosen told");
  const chosen = visible(".spot").filter((node) => choice.rows.has(node.data("row")));
  if (chosen.empty()) return chosen;
  const links = (choice.group ? chosen.edgesWith(chosen) : chosen.connectedEdges()).not(".off");
  const near = chosen.union(links).union(links.connectedNodes());
  cy.elements().not(near).not(".plane").addClass("faded");
  near.addClass("near");
  if (near.nodes().length <= MAX_NAMES) near.nodes().addClass("told");
  if (choice.group) return near;
  chosen.addClass("chosen");
  // Between stacked planes, a thread joins the copies of a chosen node.
  for (const copies of Map.groupBy(chosen.toArray(), (node) => node.data("row")).values()) {
    cy.add(copies.slice(1).map((node, above) => (
      { data: { source: copies[above].id(), target: node.id(), color: "#1c2630", width: 2 }, classes: "thread" }
    )));
  }
  return near;
}

// The name of a chosen node stays legible from afar.
function scaleNames() {
  cy.nodes(".chosen.told").data("font", Math.max(FONT, 11 / cy.zoom()));
}

function fit(part = cy.elements()) {
  const shown = part.not(".off");
  cy.fit(shown, Math.min(44, cy.width() / 12));
  if (cy.zoom() > 1.3) {
    cy.zoom(1.3);
    cy.center(shown);
  }
}

function zoomBy(factor) {
  cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
}
