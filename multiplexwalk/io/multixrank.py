"""MultiXrank's YAML configuration, with that program's defaults."""

import reprlib
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import pandas as pd

from multiplexwalk.checks import counted, preview, require_choice
from multiplexwalk.convert.parts import KindPair
from multiplexwalk.display import Displayed
from multiplexwalk.errors import InputError, about
from multiplexwalk.graphs.heterogeneous import Heterogeneous
from multiplexwalk.graphs.layer import Layer
from multiplexwalk.graphs.multiplex import Multiplex
from multiplexwalk.io.edge_lists import Choices, edge_table
from multiplexwalk.io.opening import list_text
from multiplexwalk.io.options import Reading
from multiplexwalk.ranking.options import ByLayer, KindJump, LayerSwitch, WalkOptions
from multiplexwalk.ranking.queries import rwr
from multiplexwalk.ranking.result import Ranking
from multiplexwalk.ranking.transition import one_way_links
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import Remarks, warn
from multiplexwalk.runtime.staging import PathLike

MAX_CHARACTERS, MAX_DEPTH = 100_000, 20
_SHAPES: dict[type, str] = {dict: "a mapping", list: "a list", str: "one value"}


@dataclass(frozen=True, repr=False, eq=False)
class Configuration(Displayed):
    r"""A walk as a MultiXrank configuration describes it. `read_multixrank` returns one.

    Attributes
    ----------
    network : Multiplex or Heterogeneous
        The network to walk on.
    seeds : dict
        Each seed's weight, by name, or by (kind, name) in a heterogeneous network.
    options : dict
        The configuration's settings, as keyword arguments of `rwr`.
    files : dict
        The paths that were read: "config", and the others by their names in the configuration.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> _ = Path("ppi.tsv").write_text("TP53\tMDM2\nMDM2\tMDM4\n")
    >>> _ = Path("seeds.txt").write_text("TP53\n")
    >>> _ = Path("walk.yml").write_text("seed: seeds.txt\nmultiplex: {gene: {layers: [ppi.tsv]}}")
    >>> configuration = mw.read_multixrank("walk.yml")
    >>> configuration.seeds, configuration.options["restart"]
    ({'TP53': 1.0}, 0.7)
    """

    network: Multiplex | Heterogeneous
    seeds: dict[Hashable, float]
    options: dict[str, object]
    files: dict[str, Path]

    def run(
        self,
        *,
        restart: float | None = None,
        aggregate: str | None = None,
        transition: str | None = None,
        layer_switch: LayerSwitch | None = None,
        layer_weights: ByLayer = None,
        layer_restart: ByLayer = None,
        kind_jump: KindJump | None = None,
        kind_restart: Mapping[str, float] | None = None,
        rescale_layers: bool | None = None,
        tolerance: float | None = None,
        skip_unknown: bool = False,
        n_jobs: int | None = None,
    ) -> Ranking:
        """Walk as configured.

        The options are those of `rwr`. One that is left as None keeps its value in `options`, or
        else the default of `rwr`.

        Parameters
        ----------
        restart
            The chance of returning to the seeds at each step (MultiXrank's `r`).
        aggregate
            How the scores of a node's copies give its own. As configured, "geometric".
        transition
            "supra" normalises the supra-adjacency at once, and "block" each layer first.
        layer_switch
            The weight of changing layer (`delta`): one value, or one by kind.
        layer_weights
            How much each layer counts, by name.
        layer_restart
            Each layer's weight in the restart (`tau`), by name.
        kind_jump
            The chance of taking a link (`lamb`): one value, or one by (from, to) pair of kinds.
        kind_restart
            Each kind's weight in the restart (`eta`), by name.
        rescale_layers
            Divide each layer by its largest weight. As configured, this is not done.
        tolerance
            The bound on the error of the walk, summed over the nodes.
        skip_unknown
            Leave out, with a warning, the seeds that are not in the network.
        n_jobs
            The number of threads. None takes every core, or what an enclosing call allows.

        Returns
        -------
        Ranking
            The scores of the network's nodes.

        Examples
        --------
        >>> import multiplexwalk as mw
        >>> chain = mw.Layer.from_edges([("TP53", "MDM2"), ("MDM2", "MDM4")])
        >>> network = mw.Multiplex({"ppi": chain})
        >>> configuration = mw.Configuration(network, {"TP53": 1.0}, {"restart": 0.7}, files={})
        >>> configuration.run().top()["score"].round(3).to_dict()
        {'MDM2': 0.231, 'MDM4': 0.035}
        >>> configuration.run(restart=0.5).top()["score"].round(3).to_dict()
        {'MDM2': 0.333, 'MDM4': 0.083}
        """
        given = (
            restart,
            aggregate,
            transition,
            layer_switch,
            layer_weights,
            layer_restart,
            kind_jump,
            kind_restart,
            rescale_layers,
            tolerance,
        )
        changes = {k: v for k, v in zip(WalkOptions._fields, given, strict=True) if v is not None}
        options: dict[str, Any] = {**self.options, **changes}
        return rwr(self.network, self.seeds, **options, skip_unknown=skip_unknown, n_jobs=n_jobs)

    def _headline(self) -> str:
        return f"{counted(len(self.seeds), 'seed')} on {self.network._headline()}"


@working("Reading")
def read_multixrank(path: PathLike, *, folder: PathLike | None = None) -> Configuration:
    r"""Read a MultiXrank configuration, with the networks and seeds that it names.

    Settings that the file leaves out get MultiXrank's defaults. Directed edges are walked from
    their first column to their second.

    Parameters
    ----------
    path
        The YAML file.
    folder
        The folder to which its file names are relative. By default the one that it lies in.

    Returns
    -------
    Configuration
        Its `run` does the walk. One multiplex gives a Multiplex as its `network`, and several give
        a Heterogeneous network.

    References
    ----------
    Baptista et al. (2022).

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> _ = Path("ppi.tsv").write_text("TP53\tMDM2\nMDM2\tMDM4\n")
    >>> _ = Path("seeds.txt").write_text("TP53\n")
    >>> _ = Path("walk.yml").write_text("seed: seeds.txt\nmultiplex: {gene: {layers: [ppi.tsv]}}")
    >>> mw.read_multixrank("walk.yml").run().top()["score"].round(3).to_dict()
    {'MDM2': 0.231, 'MDM4': 0.035}
    """
    path = Path(path).expanduser()
    text = list_text(path, Remarks(str(path)))
    with about(str(path)):
        config = _section(
            _parse(text), "the file", "seed r eta lamb self_loops multiplex bipartite"
        )
        reader = _Reader(path.parent if folder is None else Path(folder).expanduser(), config)
        entries = {
            kind: _section(entry, f"multiplex {kind}", "layers delta tau graph_type")
            for kind, entry in _field(config, "multiplex", dict).items()
        }
        kinds = {kind: reader.multiplex(kind, entry) for kind, entry in entries.items()}
        network = reader.joined(kinds, _field(config, "bipartite", dict, {}))
        seeds = _by_kind(_seeds(reader.file(_field(config, "seed", str))), kinds)
        options = _options(config, entries, network, seeds)
    files = {"config": path, **reader.files}
    if len(network) > 1:
        return Configuration(network, seeds, options, files)
    ((kind, multiplex),) = kinds.items()
    options = {name: options[name] for name in options if not name.startswith("kind_")}
    options |= {name: options[name][kind] for name in ("layer_switch", "layer_restart")}
    plain = {seed[1] if isinstance(seed, tuple) else seed: w for seed, w in seeds.items()}
    return Configuration(multiplex, plain, options, files)


class _Reader:
    """Reads the files that a configuration names, and remembers them."""

    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        self._folder = folder
        self._keeps_loops = _field(config, "self_loops", str, "1") != "0"
        self.files: dict[str, Path] = {}

    def file(self, name: str) -> Path:
        if not (path := self._folder / name).is_file():
            raise InputError(f"there is no file {path}. Names are relative to {self._folder}.")
        return self.files.setdefault(name, path)

    def multiplex(self, kind: str, entry: dict[str, Any]) -> Multiplex:
        with about(f"multiplex {kind}"):
            files = _values(entry, "layers")
            types = _values(entry, "graph_type", len(files), ["00"] * len(files))
            if len(set(files)) < len(files):
                raise InputError(f"a layer is listed twice in {preview(files)}.")
            stems = [Path(name).stem for name in files]
            names, layers = stems if len(set(stems)) == len(stems) else files, {}
            for name, file, graph_type in zip(names, files, types, strict=True):
                edges, directed = self._edges(file, graph_type)
                if not self._keeps_loops:  # which decides only whether their nodes exist
                    edges = edges[edges["source"] != edges["target"]]
                layers[name] = Layer.from_edges(edges, directed=directed)
            return Multiplex(layers)

    def joined(self, kinds: dict[str, Multiplex], entries: dict[str, Any]) -> Heterogeneous:
        links, one_way = {}, []
        for file, entry in entries.items():
            with about(f"bipartite {file}"):
                fields = _section(entry, "it", "source target graph_type")
                pair = (_field(fields, "source", str), _field(fields, "target", str))
                if pair in links:
                    raise InputError(f"another file links {pair[0]} to {pair[1]}. Join the two.")
                links[pair], directed = self._edges(file, _field(fields, "graph_type", str, "00"))
                one_way += [pair] * directed
        return Heterogeneous(kinds, links, directed=one_way, skip_unknown=True)

    def _edges(self, name: str, graph_type: str) -> tuple[pd.DataFrame, bool]:
        require_choice("graph_type", graph_type, ("00", "01", "10", "11"))
        given = Choices(1, 2, graph_type[1] == "1" and 3, False, attributes=False)
        edges = edge_table(self.file(name), Reading(header=False), given, ragged=True)
        return edges, graph_type[0] == "1"


def _parse(text: str) -> object:
    import yaml

    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it has over {MAX_CHARACTERS:,} characters. Is it the right file?")
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise InputError(f"it is nested over {MAX_DEPTH} deep. Is it the right file?")
        # This loader keeps every value as text, which 00 and 1/3 need, and builds no objects.
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error


def _seeds(path: Path) -> dict[str, float]:
    """A name a line, spaces and all."""
    names = filter(None, map(str.strip, list_text(path, Remarks(str(path))).splitlines()))
    if not (seeds := dict.fromkeys(names, 1.0)):
        raise InputError(f"{path} names no seed. List one on each line.")
    return seeds


def _by_kind(seeds: dict[str, float], kinds: dict[str, Multiplex]) -> dict[Hashable, float]:
    """An id seeds every multiplex that has it. One in none stays, for the walk to report."""
    weights: dict[Hashable, float] = {}
    for name, weight in seeds.items():
        pairs: list[Hashable] = [(kind, name) for kind in kinds if name in kinds[kind].nodes]
        weights |= dict.fromkeys(pairs, weight) or {name: weight}
    return weights


def _options(
    config: dict[str, Any],
    entries: dict[str, Any],
    network: Heterogeneous,
    seeds: dict[Hashable, float],
) -> dict[str, Any]:
    counts = [
        sum(isinstance(seed, tuple) and seed[0] == kind for seed in seeds) for kind in network
    ]
    default_eta = [f"1/{count}" if count else "1" for count in counts]
    eta = _numbers(config, "eta", len(network), default_eta)
    switches, restarts = {}, {}
    for kind, entry in entries.items():
        with about(f"multiplex {kind}"):
            layers = list(network[kind])
            switches[kind] = _number("delta", _field(entry, "delta", str, "0.5"))
            tau = _numbers(entry, "tau", len(layers), ["1"] * len(layers))
            restarts[kind] = dict(zip(layers, tau, strict=True))
    return {
        "restart": _number("r", _field(config, "r", str, "0.7")),
        "aggregate": "geometric",
        "rescale_layers": False,
        "layer_switch": switches,
        "layer_restart": restarts,
        "kind_jump": _jumps(config, network),
        "kind_restart": dict(zip(network, eta, strict=True)),
    }


def _jumps(config: dict[str, Any], network: Heterogeneous) -> dict[KindPair, float]:
    """`lamb[b][a]` is the chance of a jump from a to b. By default it follows b's layers."""
    n_kinds, n_layers = len(network), sum(map(len, network.values()))
    default = [[f"{len(multiplex)}/{n_layers}"] * n_kinds for multiplex in network.values()]
    rows = _field(config, "lamb", list, default)
    if len(rows) != n_kinds:
        raise InputError(f"lamb needs {counted(n_kinds, 'row')}; found {len(rows)}.")
    numbers = [_numbers({"a row of lamb": row}, "a row of lamb", n_kinds, []) for row in rows]
    chances = pd.DataFrame(numbers, list(network), list(network))
    if n_kinds > 1 and len(wrong := chances.columns[(chances.sum() - 1).abs() > 0.011]):
        raise InputError(f"each column of lamb must add up to 1; that of {wrong[0]} does not.")
    return {(a, b): float(chances.loc[b, a]) for a, b in one_way_links(network)}


def _section(value: object, name: str, keys: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{name} must be a mapping with keys such as {preview(keys.split(), 9)}.")
    if unknown := [key for key in value if key not in keys.split()]:
        warn(
            f"ignored {preview(unknown)}, as MultiXrank does. It reads {preview(keys.split(), 9)}."
        )
    return value


def _field[Shape](
    section: dict[str, Any], key: str, shape: type[Shape], default: Shape | None = None
) -> Shape:
    value = section.get(key) or default
    if value is None:
        raise InputError(f"{key!r} is missing.")
    if not isinstance(value, shape):
        raise InputError(f"{key} must be {_SHAPES[shape]}; found {_brief(value)}.")
    return value


def _values(
    section: dict[str, Any], key: str, count: int = 0, default: list[str] | None = None
) -> list[str]:
    values = _field(section, key, list, default)
    if not all(isinstance(value, str) for value in values) or count not in (0, len(values)):
        expected = counted(count, "value") if count else "file names"
        raise InputError(f"{key} must list {expected}; found {_brief(values)}.")
    return values


def _numbers(section: dict[str, Any], key: str, count: int, default: list[str]) -> list[float]:
    return [_number(key, text) for text in _values(section, key, count, default)]


def _number(key: str, text: str) -> float:
    try:
        number = float(Fraction(text))
    except ValueError, ZeroDivisionError, OverflowError:
        number = -1
    if not 0 <= number <= 1:
        raise InputError(f"{key} must be from 0 to 1, such as 0.5 or 1/3; found {text!r}.")
    return number


def _brief(value: object) -> str:
    """Aliases let a short file stand for a huge value, which must never be spelled out."""
    short = reprlib.Repr()
    short.maxlevel = 2
    return short.repr(value)
