// The legend as plain data, which the page and the saved picture both draw.

const MAX_LEGEND_ROWS = 30;
const regular = (sides, turn) => Array.from({ length: sides }, (_, corner) => (
  [Math.sin((2 * Math.PI * (corner + turn)) / sides), -Math.cos((2 * Math.PI * (corner + turn)) / sides)]
));
const OUTLINES = {
  ellipse: regular(32, 0), diamond: regular(4, 0), hexagon: regular(6, 0.5), octagon: regular(8, 0.5),
  triangle: [[0, -1], [1, 1], [-1, 1]], "round-rectangle": [[-0.9, -0.9], [0.9, -0.9], [0.9, 0.9], [-0.9, 0.9]],
  line: [[-1, -0.3], [1, -0.3], [1, 0.3], [-1, 0.3]],
};

function drawMark(context, { shape, fill, missing }, x, y, radius) {
  context.beginPath();
  for (const [right, down] of OUTLINES[shape]) context.lineTo(x + radius * right, y + radius * down);
  context.closePath();
  context.fillStyle = fill;
  context.fill();
  if (!missing) return;
  Object.assign(context, { strokeStyle: graph.missing.line, lineWidth: radius / 4 });
  context.setLineDash([radius / 2, radius / 4]);
  context.stroke();
}

// A section has a heading, perhaps a scale between two `ends`, and rows that each have a mark.
function section(heading, { values }, rule, markOf, missingMark) {
  const rows = (rule.pairs ?? []).slice(0, MAX_LEGEND_ROWS)
    .map(([value, look]) => ({ text: spelled(value), value, ...markOf(look, value) }));
  const more = (rule.pairs?.length ?? 0) - rows.length;
  if (more) rows.push({ text: `and ${more} more` });
  if (values.includes(null)) rows.push({ text: "missing", value: null, ...missingMark, missing: true });
  return { heading, rows, ends: rule.limits?.map(spelled), looks: rule.looks };
}

function legendSections({ color, size, line }) {
  const isShared = graph.shape !== null && graph.shape.column === color?.name;
  const shapeOf = look(isShared ? graph.shape : null, "ellipse");
  const sections = [];
  if (color) {
    const markOf = (fill, value) => ({ shape: shapeOf(value), fill });
    const missingMark = { shape: "ellipse", fill: graph.missing.node };
    sections.push({ ...section(color.name, color, color.color, markOf, missingMark), groups: color });
  }
  if (graph.shape && !isShared) {
    const markOf = (shape) => ({ shape, fill: graph.plain.color });
    sections.push(section(graph.shape.column, { values: [] }, graph.shape, markOf));
  }
  if (size) {
    const missingMark = { shape: "ellipse", fill: graph.plain.color };
    sections.push(section(`${size.name} (size)`, size, size.size, null, missingMark));
  }
  if (line) {
    const values = line.values.filter((_, row) => !edges.coupling[row]);
    const markOf = (fill) => ({ shape: "line", fill });
    sections.push(section(`${line.name} (edges)`, { values }, line.color, markOf, markOf(graph.missing.node)));
  }
  return sections;
}

const isColorScale = ({ looks }) => typeof looks[0] === "string";
const sizeScale = ({ looks }) => (looks[0] < looks[1] ? "• → ⬤" : "⬤ → •");

function swatch(mark) {
  const canvas = Object.assign(element("canvas", "swatch"), { width: 36, height: 36 });
  drawMark(canvas.getContext("2d"), mark, 18, 18, 16);
  return canvas;
}

function legendRow(row, groups) {
  if (!row.shape) return element("div", "entry quiet", row.text);
  if (!groups) return element("div", "entry", swatch(row), row.text);
  const button = Object.assign(element("button", "entry", swatch(row), row.text), { title: "Light these nodes" });
  button.addEventListener("click", () => {
    const rows = [...names.keys()].filter((at) => groups.values[at] === row.value);
    choose(choice.group === button ? [] : rows, choice.group === button ? null : button);
  });
  return button;
}

function drawLegend(asked) {
  byId("legend").replaceChildren(...legendSections(asked).map((part) => {
    const made = element("section", "", element("h2", "", part.heading));
    if (part.ends && isColorScale(part)) {
      made.appendChild(element("div", "ramp")).style.background = `linear-gradient(to right, ${part.looks})`;
    }
    if (part.ends) {
      const [low, high] = part.ends.map((end) => element("span", "", end));
      made.append(element("div", "ends quiet", low, isColorScale(part) ? "" : sizeScale(part), high));
    }
    made.append(...part.rows.map((row) => legendRow(row, part.groups)));
    return made;
  }));
}
