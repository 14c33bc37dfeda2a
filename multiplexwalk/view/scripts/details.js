// What is told of a node or an edge: on hovering, and in the panel of the chosen node.

const known = (attributes, row) => attributes.map(({ name, values }) => [name, values[row]])
  .filter(([, value]) => value !== null);

function factLines(facts) {
  return element("div", "facts", ...facts.map(([name, value]) => (
    element("div", "", element("span", "quiet", name), " ", spelled(value))
  )));
}

function showTip({ target, renderedPosition }) {
  const row = target.data("row");
  const [title, facts] = target.isNode()
    ? [names[row], known(graph.attributes, row)]
    : [
      `${names[edges.source[row]]} ${edges.directed[row] ? "→" : "–"} ${names[edges.target[row]]}`,
      [["layer", graph.layers[edges.layer[row]][0]], ["weight", edges.weight[row]], ...known(graph.edgeAttributes, row)],
    ];
  const tip = byId("tip");
  tip.replaceChildren(element("strong", "", title), factLines(facts));
  tip.hidden = false;
  tip.style.left = "0";
  const place = (at, length, room) => `${Math.max(0, at + 14 + length > room ? at - 14 - length : at + 14)}px`;
  tip.style.top = place(renderedPosition.y, tip.offsetHeight, cy.height());
  tip.style.left = place(renderedPosition.x, tip.offsetWidth, cy.width());
}

// All the rows that stand for the same node as this one.
const copiesOf = (row) => [...names.keys()].filter((other) => graph.entities[other] === graph.entities[row]);

function neighbourButton(row) {
  const isOutgoing = choice.rows.has(edges.source[row]);
  const other = isOutgoing ? edges.target[row] : edges.source[row];
  const arrow = edges.directed[row] ? (isOutgoing ? "→ " : "← ") : "";
  const facts = known(graph.edgeAttributes, row).map(([name, value]) => `${name} ${spelled(value)}`);
  const label = element("span", "", arrow + names[other], element("small", "quiet", facts.join(" · ")));
  const button = element("button", "entry", label, element("span", "quiet figure", spelled(edges.weight[row])));
  button.addEventListener("click", () => {
    reveal(choose(copiesOf(other)));
    focusDetails();
  });
  return button;
}

function focusDetails() {
  (byId("details").querySelector("button.entry") ?? byId("network")).focus();
}

// The attributes of a node, where those that differ between its copies name the layer.
function nodeFacts(rows) {
  return graph.attributes.filter(({ name }) => !(graph.copies && name === "layer")).flatMap(({ name, values }) => (
    rows.every((row) => values[row] === values[rows[0]])
      ? [[name, values[rows[0]] ?? "missing"]]
      : rows.map((row) => [`${name} (${graph.layers[nodeLayers[row]][0]})`, values[row] ?? "missing"])
  ));
}

function drawDetails(asked) {
  const rows = [...choice.rows];
  const panel = byId("details");
  panel.hidden = choice.group !== null || new Set(rows.map((row) => graph.entities[row])).size !== 1;
  if (panel.hidden) return;
  const close = Object.assign(element("button", "", "×"), { ariaLabel: "Close" });
  close.addEventListener("click", () => {
    choose([]);
    byId("network").focus();
  });
  const lists = [...layerEdges].sort(([a], [b]) => a - b).flatMap(([layer, all]) => {
    const own = all.filter((row) => choice.rows.has(edges.source[row]) || choice.rows.has(edges.target[row]));
    if (!own.length) return [];
    const shown = own.filter((row) => isEdgeShown(row, asked)).sort((a, b) => edges.weight[b] - edges.weight[a]);
    const count = shown.length < own.length ? `${shown.length} of ${own.length}` : String(own.length);
    const [name, fill] = graph.layers[layer];
    const title = graph.layers.length > 1 ? [swatch({ shape: "line", fill }), name] : ["Neighbours"];
    const heading = element("h2", "entry", ...title, element("span", "quiet figure", count));
    return [element("section", "", heading, ...shown.map(neighbourButton))];
  });
  panel.replaceChildren(
    element("header", "", element("h2", "", names[rows[0]]), close),
    factLines(nodeFacts(rows)),
    ...(lists.length ? lists : [element("section", "quiet", "It has no edges in this view.")]),
  );
}
