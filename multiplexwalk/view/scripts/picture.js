// Saving what is on the screen as a PNG, with its legend beside it.

const PICTURE_SCALE = 3;
const LEGEND_WIDTH = 210;
const LINE_HEIGHT = 19;
const MARGIN = 14;

// The legend as lines, each a function that draws itself at a height.
function legendLines(context, asked) {
  const room = LEGEND_WIDTH - 2 * MARGIN;
  const write = (text, x, y, { bold, align = "left" } = {}) => {
    Object.assign(context, { font: `${bold ? 600 : 400} 12px system-ui, sans-serif`, fillStyle: "#1c2630", textAlign: align });
    context.fillText(text, x, y, align === "left" ? room - x : room / 3);
  };
  const layers = graph.layers.flatMap(([name, fill], layer) => {
    const cutoff = asked.least[layer] > layerWeights[layer][0] ? `weight ≥ ${spelled(asked.least[layer])}` : "";
    const text = graph.layers.length > 1 ? [name, cutoff].filter(Boolean).join(", ") : cutoff;
    return asked.shown[layer] && text ? [{ text, shape: "line", fill: asked.line ? graph.missing.line : fill }] : [];
  });
  const sections = [...(layers.length ? [{ heading: "Edges", rows: layers }] : []), ...legendSections(asked)];
  return [(y) => write(graph.title, 0, y, { bold: true }), ...sections.flatMap((part) => {
    const ramp = (y) => {
      context.fillStyle = context.createLinearGradient(0, 0, room, 0);
      part.looks.forEach((color, end) => context.fillStyle.addColorStop(end, color));
      context.fillRect(0, y - 5, room, 10);
    };
    const ends = (y) => {
      write(part.ends[0], 0, y);
      write(isColorScale(part) ? "" : sizeScale(part), room / 2, y, { align: "center" });
      write(part.ends[1], room, y, { align: "right" });
    };
    const rows = part.rows.map((row) => (y) => {
      if (row.shape) drawMark(context, row, 6, y, 6);
      write(row.text, 19, y);
    });
    const scale = part.ends ? [...(isColorScale(part) ? [ramp] : []), ends] : [];
    return [() => {}, (y) => write(part.heading, 0, y, { bold: true }), ...scale, ...rows];
  })];
}

async function savePicture() {
  // The picture is finer than the screen, and would show names that the reader does not see.
  const unseen = FONT * cy.zoom() < LEAST_FONT ? cy.nodes(".named").not(".told") : cy.collection();
  unseen.removeClass("named");
  const drawing = cy.png({ output: "blob", scale: PICTURE_SCALE, bg: "#fff" });
  unseen.addClass("named");
  const network = await createImageBitmap(drawing);
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d");
  const lines = legendLines(context, settings());
  const height = Math.max(network.height / PICTURE_SCALE, lines.length * LINE_HEIGHT + 2 * MARGIN);
  canvas.width = network.width + LEGEND_WIDTH * PICTURE_SCALE;
  canvas.height = (height + (graph.note ? LINE_HEIGHT : 0)) * PICTURE_SCALE;
  context.fillStyle = "#fff";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.drawImage(network, 0, 0);
  context.scale(PICTURE_SCALE, PICTURE_SCALE);
  Object.assign(context, { font: "11px system-ui, sans-serif", fillStyle: "#5d6b79", textBaseline: "middle" });
  context.fillText(graph.note, MARGIN, height + LINE_HEIGHT / 2, canvas.width / PICTURE_SCALE - 2 * MARGIN);
  context.translate(network.width / PICTURE_SCALE + MARGIN, MARGIN + LINE_HEIGHT / 2);
  lines.forEach((draw, line) => draw(line * LINE_HEIGHT));
  canvas.toBlob((blob) => {
    const link = Object.assign(element("a", ""), { href: URL.createObjectURL(blob), download: `${graph.title}.png` });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}
