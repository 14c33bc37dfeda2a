"""`multiplexwalk rank`: from networks and seeds to ranked genes."""

import inspect
import os
import warnings
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

import multiplexwalk as mw
from multiplexwalk.cli import reading
from multiplexwalk.cli.common import (
    jobs_option,
    layer_weights,
    named_files,
    notes,
    out_option,
    quiet_option,
    say,
    scheduled,
    scheduler_option,
    step,
)
from multiplexwalk.cli.networks import read_network

if TYPE_CHECKING:
    from pandas import DataFrame

    from multiplexwalk import CrossValidation, Draft, Heterogeneous, Layer, Multiplex, Ranking

_SHOWN = 10
# The report validates by itself, and with more seeds than this it does so in as many folds.
_MOST_FOLDS = 30
_SEED_OPTIONS = ("seed_column", "seed_weight", "where", "seed_sheet", "descriptions")
_SOURCES = ("human", "data", "config", "example", "links", "directed", "gene_symbols")
_count = click.IntRange(min=1)
_file = click.Path(dir_okay=False, path_type=Path)


@dataclass
class _Job:
    """What to walk: one set of `seeds`, or many `sets`."""

    # Python 3.15 would look up "mw.Layer" here, and so load NumPy for --help.
    network: "Layer | Multiplex | Heterogeneous"
    seeds: Any = None
    sets: Any = None
    # The seeds under their names in the network, and with their kinds.
    found: dict[Any, float] = field(default_factory=dict)
    # The `candidates` and the `kind` to rank.
    among: dict[str, Any] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)


@click.command()
@click.argument("layers", nargs=-1, metavar="[NAME=FILE]...")
@click.option("--human", is_flag=True, help="Use nine networks of human genes; downloaded once.")
@click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder that holds the files of --human.",
)
@click.option(
    "--seeds",
    multiple=True,
    metavar="LIST|FILE",
    help="Known genes: PIK3R1,IRS1 or PIK3R1=2,IRS1=1, or a file of them.",
)
@click.option("--seed-column", metavar="COLUMN", help="In a table of seeds, the column of names.")
@click.option("--seed-weight", metavar="COLUMN", help="Its column of weights, or none.")
@click.option(
    "--where",
    metavar="CONDITION",
    multiple=True,
    help="Its rows to use, such as 'padj<0.05'. Repeatable.",
)
@click.option("--seed-sheet", metavar="SHEET", help="The worksheet of the seeds or sets.")
@click.option(
    "--descriptions/--no-descriptions",
    default=None,
    help="Whether each of the --sets has one.  [default: as the file shows]",
)
@click.option(
    "--candidates",
    multiple=True,
    metavar="LIST|FILE",
    help="Rank only these, such as a patient's genes.",
)
@click.option(
    "--candidate-column", metavar="COLUMN", help="In a table of candidates, the column of names."
)
@click.option("--sets", type=_file, help="A GMT file: rank for each of its gene sets.")
@click.option("--config", type=_file, help="A MultiXrank YAML file, in place of layers and seeds.")
@click.option("--example", is_flag=True, help="Use a small simulated gene network.")
@click.option(
    "--link",
    "links",
    multiple=True,
    metavar="KIND:KIND=FILE",
    help="Links between two kinds of node. Layers are of genes, unless KIND:NAME=FILE.",
)
@click.option("--kind", help="The one kind of node to rank.  [default: all]")
@click.option(
    "--gene-symbols", is_flag=True, help="Rename the layers' human genes to approved symbols."
)
@out_option
@click.option("--directed", multiple=True, metavar="NAME", help="Walk this layer one way only.")
@reading.reading_options(reading.NETWORKS)
@click.option(
    "--skip-unknown", is_flag=True, help="Leave out seeds and links that are not in the network."
)
@click.option(
    "--top",
    type=_count,
    metavar="N",
    help="Candidates in the report, or for each of --sets.  [default: 20; 100 a set]",
)
@click.option("--restart", type=float, help="Chance of returning to the seeds.  [default: 0.7]")
@click.option(
    "--aggregate",
    type=click.Choice(["auto", "overlap", "geometric", "harmonic", "mean", "sum"]),
    help="How layers give one score; geometric is the published method.  [default: auto]",
)
@click.option(
    "--transition",
    type=click.Choice(["supra", "block"]),
    help="Normalise all layers at once, or each on its own.  [default: supra]",
)
@click.option("--layer-switch", type=float, help="Weight of changing layer.  [default: 0.5]")
@click.option(
    "--layer-weights",
    "weights",
    metavar="NAME=WEIGHT,...",
    help="How much each layer counts; 0 leaves it out.  [default: up to 1, by evidence]",
)
@click.option(
    "--layer-restart",
    metavar="NAME=WEIGHT,...",
    help="Each layer's weight in the restart.  [default: as --layer-weights]",
)
@click.option("--cross-validate", is_flag=True, help="Also hold out each seed, and rank it.")
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="K", help="Cross-validate in K folds instead."
)
@click.option("--leave-out-layers", is_flag=True, help="Also cross-validate without each layer.")
@click.option(
    "--permutations", type=_count, metavar="N", help="Add p-values from N degree-matched draws."
)
@click.option("--no-report", is_flag=True, help="Do not write report.html.")
@jobs_option
@scheduler_option
@quiet_option
def rank(
    layers: tuple[str, ...],
    seeds: tuple[str, ...],
    candidates: tuple[str, ...],
    candidate_column: str | None,
    kind: str | None,
    sets: Path | None,
    out: Path,
    top: int | None,
    cross_validate: bool,
    folds: int | None,
    leave_out_layers: bool,
    permutations: int | None,
    no_report: bool,
    jobs: int | None,
    scheduler: str | None,
    weights: str | None,
    layer_restart: str | None,
    **chosen: object,
) -> None:
    """Rank genes by their closeness to known ones, over networks named as NAME=FILE.

    Writes report.html, ranking.tsv, run.json, and the seeds with the best candidates as
    subnetwork.graphml and, styled for Cytoscape, subnetwork.cx2.

    \b
    Examples:  multiplexwalk rank --human --seeds PTPN11,SOS1 --candidates exome.txt -o out
               multiplexwalk rank ppi=ppi.tsv pathway=kegg.tsv --seeds PIK3R1,IRS1 -o out
    """
    if sets and (seeds or permutations):
        raise click.UsageError("--sets goes with neither --seeds nor --permutations.")
    if candidate_column and not candidates:
        raise click.UsageError("--candidate-column needs --candidates.")
    step("Reading the network")
    of_networks = {name: chosen.pop(name) for name in reading.NETWORKS}
    of_seeds = {name: chosen.pop(name) for name in _SEED_OPTIONS}
    sources = {name: chosen.pop(name) for name in _SOURCES}
    job = _network(layers, sources, of_networks, bool(chosen["skip_unknown"]))
    _add_seeds(job, seeds, sets, of_seeds)
    listed = _read_lists(
        job, "candidates", candidates, column=candidate_column, weight_column=False
    )
    job.among = {"candidates": list(listed) or None, "kind": kind}
    for name, text in (("layer_weights", weights), ("layer_restart", layer_restart)):
        chosen[name] = text and layer_weights(f"--{name.replace('_', '-')}", [text])
    given: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    job.options = _defaults() | job.options | given | {"n_jobs": jobs}
    top = top or (100 if sets else 20)
    validates = cross_validate or folds is not None or leave_out_layers

    with mw.results_folder(out, job.files.values()) as draft, scheduled(scheduler):
        step("Walking")
        if sets:
            lines = _rank_sets(job, top, draft)
        else:
            ranking = mw.rwr(job.network, job.seeds, **job.options)
            job.found = ranking.seeds.to_dict()
            tests = _test(job, permutations) if permutations else None
            lines = _write_ranking(job, ranking, tests, top, draft)
        validation = _validate(job, folds, leave_out_layers) if validates else None
        if validation:
            lines += _write_validation(validation, draft)
        if not (sets or no_report):
            validation = validation or _validate_seeds(job)
            step("Writing the report")
            evidence: dict[str, Any] = {"validation": validation, "tests": tests, "notes": notes()}
            mw.write_ranking_report(
                ranking, draft / "report.html", top=top, **job.among, **evidence
            )
        parameters = {
            "seeds": job.seeds,
            **job.among,
            **sources,
            "top": top,
            "cross_validate": validates,
            "folds": folds,
            "leave_out_layers": leave_out_layers,
            "permutations": permutations,
            "scheduler": scheduler,
            **{
                name: given
                for name, given in (of_networks | of_seeds).items()
                if given not in ((), None)
            },
        }
        draft.describe("rank", job.files, parameters | job.options)
        written = ", ".join(draft.names)
    say("\n".join([*lines, f"Wrote {written} in {out}"]))


def _network(
    layers: tuple[str, ...], sources: dict[str, Any], parsed: dict[str, Any], skip_unknown: bool
) -> _Job:
    human, data, config, example, links, directed, gene_symbols = sources.values()
    files = list(named_files(layers).values())
    if len(files) == 1 and files[0].suffix in (".yml", ".yaml") and config is None:
        layers, config = (), files[0]
    if [bool(layers or human or links), config is not None, example].count(True) != 1:
        raise click.UsageError(
            "Give one of: edge lists as NAME=FILE, with or without --human; --config; or --example."
        )
    if (directed or gene_symbols or any(parsed.values())) and not (layers or links):
        raise click.UsageError(
            "--directed, --gene-symbols and the options for columns are for files given as "
            "NAME=FILE."
        )
    if data and not human:
        raise click.UsageError("--data needs --human.")
    if example:
        study = mw.datasets.simulated_genes()
        return _Job(study.genes, dict.fromkeys(next(iter(study.gene_sets.values())), 1.0))
    if config is not None:
        read = mw.read_multixrank(config)
        return _Job(read.network, read.seeds, options=read.options, files=read.files)
    genes = mw.datasets.fetch_human_multiplex(data) if human else None
    network, inputs = read_network(
        layers,
        links,
        genes,
        parsed,
        directed=directed,
        gene_symbols=gene_symbols or human,
        skip_unknown=skip_unknown,
    )
    return _Job(network, files=inputs)


def _read_lists(job: _Job, title: str, lists: tuple[str, ...], **table: Any) -> dict[Any, float]:  # noqa: ANN401
    """The names in pasted lists and in files, which join the job's inputs."""
    # Unlike Path.is_file, this accepts a pasted list that is too long for a file's name.
    paths = list(filter(os.path.isfile, map(os.path.expanduser, lists)))
    job.files |= {title + f" {i + 1}" * (i > 0): Path(path) for i, path in enumerate(paths)}
    named = {name: w for one in lists for name, w in mw.read_seeds(one, **table).items()}
    return {_with_kind(job.network, name): weight for name, weight in named.items()}


def _with_kind(network: "Layer | Multiplex | Heterogeneous", name: str) -> str | tuple[str, str]:
    """`disease:1234` says which kind is meant, unless a node has that very name."""
    kind, colon, rest = name.partition(":")
    has_kind = colon and isinstance(network, mw.Heterogeneous) and kind in network
    return (kind, rest) if has_kind and name not in network.nodes.levels[1] else name


def _add_seeds(job: _Job, seeds: tuple[str, ...], sets: Path | None, given: dict[str, Any]) -> None:
    column, weight, where, sheet, descriptions = given.values()
    if (not seeds and (column or weight or where)) or (not sets and descriptions is not None):
        raise click.UsageError(
            "The options for a table of seeds need --seeds, and --descriptions needs --sets."
        )
    if sets is not None:
        job.sets = mw.read_gene_sets(sets, descriptions=descriptions, sheet=sheet)
        job.seeds, job.files["sets"] = None, sets.expanduser()
    elif seeds:
        table = {
            "column": column,
            "weight_column": weight and reading.column_or_none(weight),
            "where": where,
            "sheet": sheet,
        }
        job.seeds = _read_lists(job, "seeds", seeds, **table)
    elif job.seeds is None:
        raise click.UsageError("Name the known genes with --seeds, or give --sets a GMT file.")


def _defaults() -> dict[str, Any]:
    """The options of `rwr`, so that run.json lists every one."""
    parameters = inspect.signature(mw.rwr).parameters.values()
    return {p.name: p.default for p in parameters if p.kind is p.KEYWORD_ONLY}


def _test(job: _Job, permutations: int) -> "DataFrame":
    step("Drawing random seeds")
    options = job.among | job.options
    return mw.permutation_test(job.network, job.seeds, n_permutations=permutations, **options)


def _write_ranking(
    job: _Job, ranking: "Ranking", tests: "DataFrame | None", top: int, draft: "Draft"
) -> list[str]:
    table = ranking.top(None, **job.among)
    if len(table) and not table["score"].any():
        raise mw.InputError("no path leads from the seeds to a candidate. Give other seeds.")
    if tests is not None:
        table = table.join(tests.drop(columns="score"))
    mw.write_table(table, draft / "ranking.tsv")
    if len(ranking.layer_weights) > 1:
        mw.write_table(ranking.layer_weights.to_frame(), draft / "layer_weights.tsv")
    subnetwork = ranking.subnetwork(top, **job.among)
    for name in ("subnetwork.graphml", "subnetwork.cx2"):
        subnetwork.write(draft / name)
    shown = table.filter(["rank", "score", "pvalue", "fdr"]).head(min(top, _SHOWN)).reset_index()
    return [
        f"Ranked {len(table):,} candidates. Seeds: {len(ranking.seeds):,}.",
        shown.to_string(index=False, float_format="{:.3g}".format) if len(shown) else "",
    ]


def _rank_sets(job: _Job, top: int, draft: "Draft") -> list[str]:
    table = mw.rwr_many(job.network, job.sets, top=top, **job.among, **job.options)
    mw.write_table(table, draft / "ranking.tsv", index=False)
    return [f"Gene sets: {len(job.sets):,}. Kept the best {top:,} candidates of each."]


def _validate(job: _Job, folds: int | None, leave_out_layers: bool = False) -> "CrossValidation":
    step("Cross-validating")
    among = job.among
    kinds = [seed[0] for seed in [*(job.seeds or ()), *job.found] if isinstance(seed, tuple)]
    # Only seeds can be held out: those of --kind, or else of the first seed's kind.
    if kinds and among["kind"] not in kinds:
        among = {"kind": kinds[0], "candidates": None if among["kind"] else among["candidates"]}
    options: dict[str, Any] = among | job.options | {"leave_out_layers": leave_out_layers}
    return mw.cross_validate(job.network, job.sets or job.found, folds=folds, **options)


def _validate_seeds(job: _Job) -> "CrossValidation | None":
    """For the report. Nobody asked for it, so it neither warns nor withholds the ranking."""
    with suppress(mw.InputError), warnings.catch_warnings(action="ignore", category=mw.DataWarning):
        return _validate(job, _MOST_FOLDS if len(job.found) > _MOST_FOLDS else None)
    return None


def _write_validation(result: "CrossValidation", draft: "Draft") -> list[str]:
    mw.write_table(result.compare(), draft / "cross_validation_comparison.tsv")
    mw.write_table(result.ranks, draft / "cross_validation.tsv", index=False)
    mw.write_table(result.by_set(), draft / "cross_validation_sets.tsv")

    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 4), layout="constrained")
    curves = {"walk": result, "degree only": cast("CrossValidation", result.baseline)}
    mw.plot.recall_curve(curves, ax=figure.subplots())
    figure.savefig(draft / "cross_validation.png", dpi=150)
    return [
        f"Held out {len(result.ranks):,}: median rank {result.median_rank:,g}, "
        f"{result.recall(10):.1%} in the top 10, "
        f"AUROC {result.auroc:.3f}, AUPRC {result.auprc:.3f}. "
        f"By degree alone, the median rank is {curves['degree only'].median_rank:,g}."
    ]
