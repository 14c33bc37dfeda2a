// The controls, by mouse, touch and keyboard. Each one ends in `update`.

const PAN_STEP = 60;
const ZOOM_STEP = 1.3;
// What the present layout and the present legend were made from.
const drawn = { layout: null, looks: null };

function update() {
  const options = Object.fromEntries([...byId("layout").options].map((option) => [option.value, option]));
  options.groups.disabled = !settings().color?.color.pairs;
  if (options[byId("layout").value].disabled) byId("layout").value = "network";
  const asked = settings();
  const layout = JSON.stringify([asked.layout, { groups: asked.color?.name, stacked: asked.shown }[asked.layout]]);
  const looks = JSON.stringify([asked.color?.name, asked.size?.name, asked.line?.name, byId("labels").checked]);
  const [isMoved, isRestyled] = [layout !== drawn.layout, looks !== drawn.looks];
  Object.assign(drawn, { layout, looks });
  if (isRestyled) drawLegend(asked);
  if (choice.group && !choice.group.isConnected) Object.assign(choice, { rows: new Set(), group: null });
  if (isMoved) arrange(asked);
  let lit;
  cy.batch(() => {
    if (isMoved || isRestyled) paint(asked);
    filter(asked);
    lit = highlight();
  });
  drawDetails(asked);
  drawFigures(asked);
  cy.resize();
  if (isMoved) fit();
  scaleNames();
  return lit;
}

function drawFigures({ least }) {
  const nodes = new Set(visible(".spot").map((node) => node.data("row")));
  const [nNodes, nEdges] = [nodes.size, visible(".link").length].map((count) => count.toLocaleString("en"));
  const share = Number(byId("weight").value);
  byId("counts").textContent = `Nodes: ${nNodes} · Edges: ${nEdges}`;
  byId("threshold").textContent = graph.layers.length > 1 ? `${share}%` : `< ${spelled(least[0])}`;
  byId("layers").querySelectorAll(".figure").forEach((figure, layer) => {
    figure.textContent = share && least[layer] ? `≥ ${spelled(least[layer])}` : "";
  });
  for (const button of byId("legend").querySelectorAll("button")) button.ariaPressed = button === choice.group;
}

// Lights some rows, which the search box keeps only if it found them. Returns what is lit.
function choose(rows, group = null, { isFound = false } = {}) {
  Object.assign(choice, { rows: new Set(rows), group });
  if (!isFound) byId("find").value = byId("found").textContent = "";
  return update();
}

// Brings what is lit into sight, if any of it is outside.
function reveal(lit) {
  const box = lit.renderedBoundingBox({ includeLabels: false });
  if (box.x1 < 0 || box.y1 < 0 || box.x2 > cy.width() || box.y2 > cy.height()) fit(lit);
}

function find() {
  const wanted = byId("find").value.trim().toLowerCase();
  const matching = (test) => [...names.keys()].filter((row) => wanted !== "" && test(names[row].toLowerCase()));
  const exact = matching((name) => name === wanted);
  const found = exact.length ? exact : matching((name) => name.includes(wanted));
  byId("found").textContent = wanted && `${new Set(found.map((row) => graph.entities[row])).size || "None"} found`;
  const lit = choose(found, null, { isFound: true });
  fit(lit.empty() ? cy.elements() : lit);
}

// Chooses the next or the previous node by name.
function step(direction) {
  const rows = [...new Map(visible(".spot").map((node) => [graph.entities[node.data("row")], node.data("row")])).values()]
    .sort((a, b) => names[a].localeCompare(names[b], "en", { numeric: true }));
  const at = choice.group ? -1 : rows.findIndex((row) => choice.rows.has(row));
  const next = rows.at((Math.max(at, direction < 0 ? 0 : -1) + direction) % rows.length);
  if (next !== undefined) reveal(choose(copiesOf(next)));
}

const KEYS = {
  ArrowLeft: () => cy.panBy({ x: PAN_STEP, y: 0 }),
  ArrowRight: () => cy.panBy({ x: -PAN_STEP, y: 0 }),
  ArrowUp: () => cy.panBy({ x: 0, y: PAN_STEP }),
  ArrowDown: () => cy.panBy({ x: 0, y: -PAN_STEP }),
  "+": () => zoomBy(ZOOM_STEP),
  "=": () => zoomBy(ZOOM_STEP),
  "-": () => zoomBy(1 / ZOOM_STEP),
  0: () => fit(),
  n: () => step(1),
  p: () => step(-1),
  Enter: focusDetails,
};

function onKey(event) {
  const action = KEYS[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
}

function onTap({ target }) {
  if (target === cy) choose([]);
  else if (target.isNode()) reveal(choose(copiesOf(target.data("row"))).filter(".chosen"));
}

function addLayerSwitch([name, fill]) {
  const box = Object.assign(element("input", ""), { type: "checkbox", checked: true, autocomplete: "off" });
  byId("layers").append(element("label", "entry", box, swatch({ shape: "line", fill }), name, element("span", "quiet figure")));
}

function fillChoices(id, attributes, aspect, none, chosen) {
  byId(id).append(new Option(none, "none"));
  attributes.forEach(({ name, [aspect]: rule }, position) => {
    if (rule) byId(id).append(new Option(name, position, name === chosen, name === chosen));
  });
  for (const part of [byId(id), ...byId(id).labels]) part.hidden = byId(id).length < 2;
}

byId("title").textContent = graph.title;
byId("note").textContent = graph.note;
byId("layers").hidden = graph.layers.length < 2;
byId("weights").hidden = layerWeights.every((weights) => weights[0] === weights.at(-1));
graph.layers.forEach(addLayerSwitch);
fillChoices("color", graph.attributes, "color", "none", graph.colorBy);
fillChoices("size", graph.attributes, "size", "none", graph.sizeBy);
fillChoices("line", graph.edgeAttributes, "color", graph.layers.length > 1 ? "by layer" : "plain");
if (!graph.stackable) byId("layout").querySelector("[value=stacked]").remove();
byId("layout").value = graph.layout;

byId("options").addEventListener("input", update);
byId("labels").addEventListener("input", update);
byId("find").addEventListener("input", find);
byId("find").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || byId("details").hidden) return;
  event.preventDefault();
  focusDetails();
});
byId("fit").addEventListener("click", () => fit());
byId("zoom-in").addEventListener("click", () => zoomBy(ZOOM_STEP));
byId("zoom-out").addEventListener("click", () => zoomBy(1 / ZOOM_STEP));
byId("save").addEventListener("click", savePicture);
byId("network").addEventListener("keydown", onKey);
document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  if (byId("details").contains(target)) byId("network").focus();
  choose([]);
});
cy.on("mouseover", ".spot, .link", showTip);
cy.on("mouseout viewport tapstart", () => { byId("tip").hidden = true; });
cy.on("tap", onTap);
// A finger cannot hover.
cy.on("tap", ".link", showTip);
cy.on("zoom", scaleNames);

const narrow = matchMedia("(max-width: 700px)");
const foldOptions = () => { byId("options").open = !narrow.matches; };
narrow.addEventListener("change", foldOptions);
foldOptions();
update();
// After Back, a browser may put values into the controls without telling anyone.
addEventListener("pageshow", () => setTimeout(() => (byId("find").value ? find() : update())));
// A notebook gives the frame its size only after the page has loaded. A panel that opens beside
// the picture leaves the reader's zoom alone.
let windowSize = null;
new ResizeObserver(() => {
  const size = JSON.stringify([innerWidth, innerHeight, byId("options").open]);
  cy.resize();
  if (size !== windowSize) fit();
  windowSize = size;
}).observe(byId("network"));
