// Where the nodes stand. A layout gives its `spots`, each a row of the graph drawn at a place,
// and any `planes` that lie behind them.

const SPACING = 60;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
// A plane is seen from above and from one side.
const SQUASH = 0.42;
const SLANT = 0.45;

function extent(points, axis) {
  const values = points.map((point) => point[axis]);
  return [values.reduce((a, b) => Math.min(a, b), Infinity), values.reduce((a, b) => Math.max(a, b), -Infinity)];
}

function networkLayout() {
  return { spots: graph.positions.map(([x, y], row) => ({ row, x, y })), planes: [] };
}

// A disc for each colour, with its best connected nodes in the middle.
function groupedLayout({ color }) {
  const degrees = names.map(() => 0);
  for (const row of edgeRows) {
    degrees[edges.source[row]] += 1;
    degrees[edges.target[row]] += 1;
  }
  const rows = names.map((_, row) => row).sort((a, b) => degrees[b] - degrees[a]);
  const groups = [...Map.groupBy(rows, (row) => color.values[row]).values()].sort((a, b) => b.length - a.length);
  const reach = (count) => 0.6 * SPACING * Math.sqrt(count);
  const discs = [];
  const spots = groups.flatMap((members) => {
    const disc = { x: 0, y: 0, radius: reach(members.length) + 0.6 * SPACING };
    const isFree = () => discs.every((other) => Math.hypot(other.x - disc.x, other.y - disc.y) >= other.radius + disc.radius);
    // Each disc takes the first free place on a spiral that is wider than high, as screens are.
    for (let turn = discs.length; !isFree(); turn += 1) {
      disc.x = 1.3 * reach(turn) * Math.cos(turn * GOLDEN_ANGLE);
      disc.y = reach(turn) * Math.sin(turn * GOLDEN_ANGLE);
    }
    discs.push(disc);
    return members.map((row, place) => ({
      row,
      x: disc.x + reach(place + 0.5) * Math.cos(place * GOLDEN_ANGLE),
      y: disc.y + reach(place + 0.5) * Math.sin(place * GOLDEN_ANGLE),
    }));
  });
  return { spots, planes: [] };
}

// A plane for each layer that is switched on, all with one layout.
function stackedLayout({ shown }) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => extent(graph.points, axis));
  const [middleX, middleY] = [(left + right) / 2, (top + bottom) / 2];
  const depth = bottom - top + 2 * SPACING;
  const [width, height] = [right - left + 2 * SPACING + SLANT * depth, SQUASH * depth];
  const layers = [...graph.layers.keys()]
    .filter((layer) => shown[layer] && (!graph.copies || nodeLayers.includes(layer)));
  const linked = new Set([...edges.source, ...edges.target]);
  const rowsOf = (layer) => {
    if (graph.copies) return [...names.keys()].filter((row) => nodeLayers[row] === layer);
    const ends = new Set((layerEdges.get(layer) ?? []).flatMap((row) => [edges.source[row], edges.target[row]]));
    return [...names.keys()].filter((row) => ends.has(row) || !linked.has(row));
  };
  const planes = layers.map((layer, level) => (
    { layer, y: level * (height + 0.5 * SPACING), width, height, slant: (2 * SLANT * depth) / width }
  ));
  const spots = planes.flatMap(({ layer, y: level }) => rowsOf(layer).map((row) => {
    const [x, y] = [graph.points[row][0] - middleX, graph.points[row][1] - middleY];
    return { row, layer, x: x - SLANT * y, y: level + SQUASH * y };
  }));
  return { spots, planes };
}

const LAYOUTS = { network: networkLayout, groups: groupedLayout, stacked: stackedLayout };
