"""`multiplexwalk subtype`: from omics files to subtypes, their evidence and a report."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import click

import multiplexwalk as mw
from multiplexwalk.cli import cohorts, common, reading
from multiplexwalk.cli.cohorts import FILE, PATIENT_OPTIONS


@click.command(no_args_is_help=True)
@click.argument("omics", nargs=-1, metavar="[NAME=FILE]...")
@common.out_option
@click.option("--example", is_flag=True, help="Use the adrenocortical carcinoma cohort instead.")
@click.option(
    "--survival", type=FILE, help="Follow-up times and events. They never steer the clustering."
)
@click.option("--clinical", type=FILE, help="A table of columns to test against the subtypes.")
@click.option(
    "--gene-sets",
    type=FILE,
    multiple=True,
    help="A GMT file to test the markers against. Repeatable.",
)
@click.option(
    "--enrichment",
    type=click.Choice(["markers", "ranks"]),
    default="markers",
    show_default=True,
    help="Test the gene sets on each subtype's best markers, or on its whole ranking.",
)
@click.option(
    "--labels",
    metavar="COLUMN|FILE",
    help="Your own subtypes, to study in place of clusters: a clinical column, or a file.",
)
@click.option(
    "--name",
    "names",
    metavar="SUBTYPE=NAME",
    multiple=True,
    help="A subtype's name in all the results, such as 1=luminal. Repeatable.",
)
@click.option(
    "--known-subtypes",
    metavar="COLUMN|FILE",
    help="Subtypes to compare with: a clinical column, or a file of ids and labels.",
)
@click.option(
    "--covariate",
    "covariates",
    metavar="COLUMN",
    multiple=True,
    help="A clinical column to adjust hazard ratios for. Repeatable.",
)
@click.option(
    "--strata",
    metavar="COLUMN",
    multiple=True,
    help="A clinical column within whose values survival is compared. Repeatable.",
)
@click.option(
    "--reference",
    metavar="SUBTYPE",
    help="The subtype that hazard ratios are against.  [default: the first]",
)
@click.option(
    "--treatment",
    metavar="COLUMN",
    help="A clinical column whose arms are compared in each subtype.",
)
@cohorts.survival_options
@reading.reading_options(reading.OMICS)
@click.option(
    "--data-type",
    metavar="[NAME=]KIND",
    multiple=True,
    help="The kind of assay, of all files or of one: continuous, counts, intensities, composition, "
    "methylation, binary, peaks, mixed or components.  [default: judged from the values]",
)
@click.option(
    "--batch",
    metavar="COLUMN",
    multiple=True,
    help="A clinical column of batches to take out of the omics tables. Repeatable.",
)
@click.option(
    "--adjust",
    metavar="COLUMN",
    multiple=True,
    help="A clinical column to take out of the omics tables, or each layer's own 'depth' or "
    "'missingness'. Repeatable.",
)
@click.option(
    "--method",
    default="walk",
    show_default=True,
    metavar="NAME",
    help="The fusion: walk, rwrf, rwrnf, snf, anf, nemo, rsnf, r2snf, concatenation or coca.",
)
@click.option(
    "--clusters",
    type=click.IntRange(min=1),
    metavar="N",
    help="The number of subtypes.  [default: by eigengap]",
)
@click.option(
    "--clustering",
    type=click.Choice(["spectral", "leiden"]),
    default="spectral",
    show_default=True,
    help="How the fused network is split.",
)
@click.option("--complete-cases", is_flag=True, help="Keep only the samples that have every layer.")
@click.option(
    "--layer-weight",
    "layer_weights",
    metavar="NAME=WEIGHT",
    multiple=True,
    help="A layer's weight, where the others have 1. Repeatable.  [default: the method's own]",
)
@click.option(
    "--neighbors",
    type=click.IntRange(min=1),
    metavar="N",
    help="Neighbours of each sample.  [default: the method's own]",
)
@click.option(
    "--restart",
    type=float,
    metavar="P",
    help="The walk's restart probability.  [default: the method's own]",
)
@click.option("--no-report", is_flag=True, help="Skip report.html and the figures.")
@click.option(
    "--subtypes-only", is_flag=True, help="Skip the report and every analysis after the clustering."
)
@common.jobs_option
@common.scheduler_option
@common.quiet_option
def subtype(omics: tuple[str, ...], out: Path, **parsed: object) -> None:
    """Find the subtypes of a cohort, test them, and write a report.

    Each NAME=FILE is an omics table as it was downloaded or exported, or a folder with a file for
    each sample. The folder of a cBioPortal study gives everything.

    \b
      multiplexwalk subtype --example -o out
      multiplexwalk subtype mrna=rna.tsv mirna=mirna.csv --survival os.tsv -o out
    """
    options: dict[str, Any] = parsed  # each has the type that its click option gives it
    files = common.named_files(omics)
    _check_sources(files, options)
    weights = common.layer_weights("--layer-weight", options["layer_weights"])
    extras = _extra_files(options)
    given = [*files.values(), *extras.values(), options["survival"], options["clinical"]]
    with (
        mw.results_folder(out, filter(None, given)) as draft,
        common.scheduled(options["scheduler"]),
    ):
        common.step("Reading")
        cohort = _read_cohort(files, options)
        study = mw.run_study(
            cohort,
            method=options["method"].lower(),
            complete_cases=options["complete_cases"],
            data_type=common.by_name(options["data_type"], cohort.tables, str.lower),
            batch=options["batch"],
            adjust=options["adjust"],
            layer_weights=weights or None,
            n_neighbors=options["neighbors"],
            restart=options["restart"],
            n_clusters=options["clusters"],
            clustering=options["clustering"],
            labels=cohorts.labels(extras.get("labels"), options["labels"], cohort, "--labels"),
            names=_names(options["names"]),
            known=cohorts.labels(
                extras.get("known subtypes"), options["known_subtypes"], cohort, "--known-subtypes"
            ),
            strata=options["strata"],
            reference=options["reference"],
            time_unit=options["time_unit"],
            enrichment=options["enrichment"],
            covariates=options["covariates"],
            treatment=options["treatment"],
            gene_sets=_gene_sets(options["gene_sets"]),
            evidence=not options["subtypes_only"],
            n_jobs=options["jobs"],
            progress=common.step,
        )
        common.step("Writing")
        with_report = not (options["no_report"] or options["subtypes_only"])
        study.write(draft, report=with_report, n_jobs=options["jobs"])
        draft.describe("subtype", cohort.files | extras, options | study.parameters)
    for line in [*study.summary(), "", *cohort.notes]:
        common.say(line)
    common.say(
        f"Results are in {out}; start with {'report.html' if with_report else 'subtypes.tsv'}."
    )


def _check_sources(files: dict[str, Path], options: dict[str, Any]) -> None:
    if options["example"] and (
        files or any(options[name] for name in (*PATIENT_OPTIONS, *reading.OMICS))
    ):
        raise mw.InputError("--example brings its own tables. Leave it out to read your files.")
    if not options["example"] and not files:
        raise mw.InputError("no omics table was given. Give each as NAME=FILE, or try --example.")


def _extra_files(options: dict[str, Any]) -> dict[str, Path]:
    files = {f"gene sets {i}": path for i, path in enumerate(options["gene_sets"], 1)}
    for name in ("known_subtypes", "labels"):
        if path := cohorts.labels_file(
            options[name], bool(options["clinical"] or options["example"])
        ):
            files[name.replace("_", " ")] = path
    return files


def _names(arguments: tuple[str, ...]) -> dict[Hashable, Hashable]:
    pairs = [argument.partition("=") for argument in arguments]
    if not all(subtype and name for subtype, _, name in pairs):
        raise mw.InputError(
            f"--name takes SUBTYPE=NAME, such as 1=luminal; found {list(arguments)}."
        )
    return {subtype: name for subtype, _, name in pairs}


def _read_cohort(files: dict[str, Path], options: dict[str, Any]) -> "mw.Cohort":
    if options["example"]:
        return mw.datasets.load_acc()
    tables = {name: options[name] for name in PATIENT_OPTIONS}
    return mw.read_cohort(files, **tables, **reading.chosen(reading.OMICS, options, files))


def _gene_sets(files: tuple[Path, ...]) -> dict[str, list[str]] | None:
    """All the files' sets. A name that an earlier file has taken gets its own file's name too."""
    sets: dict[str, list[str]] = {}
    for file in dict.fromkeys(files):
        for name, genes in mw.read_gene_sets(file).items():
            sets[f"{name} ({file})" if name in sets else name] = genes
    return sets if files else None
