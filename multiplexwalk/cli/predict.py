"""`multiplexwalk predict`: new patients into the subtypes of a saved model."""

import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

import multiplexwalk as mw
from multiplexwalk.cli import cohorts, common, reading
from multiplexwalk.cli.cohorts import FILE


@click.command(no_args_is_help=True)
@click.argument("model", type=FILE)
@click.argument("omics", nargs=-1, required=True, metavar="NAME=FILE...")
@common.out_option
@click.option("--survival", type=FILE, help="The new patients' follow-up, to validate with.")
@click.option("--clinical", type=FILE, help="A table with the column of --known-subtypes.")
@click.option(
    "--known-subtypes",
    metavar="COLUMN|FILE",
    help="Their known subtypes, to validate with: a clinical column, or a file of ids and labels.",
)
@click.option(
    "--align",
    type=click.Choice(["auto", "cohort"]),
    default="auto",
    show_default=True,
    help="'cohort' standardises each feature over the new patients, for another platform.",
)
@cohorts.survival_options
@reading.reading_options(reading.OMICS)
@common.jobs_option
@common.quiet_option
def predict(model: Path, omics: tuple[str, ...], out: Path, **parsed: object) -> None:
    """Place new patients in the subtypes of a study, or mark them as fitting none.

    MODEL is the model.mwz of `multiplexwalk subtype`. Each NAME=FILE is a table of the new patients
    under the name of one of its layers. Layers and features may be lacking.

    \b
      multiplexwalk predict out/model.mwz mrna=new.tsv -o placed
    """
    options: dict[str, Any] = parsed  # each has the type that its click option gives it
    files = common.named_files(omics)
    known_file = cohorts.labels_file(options["known_subtypes"], bool(options["clinical"]))
    inputs = {"model": model} | ({"known subtypes": known_file} if known_file else {})
    given = [*inputs.values(), *files.values(), options["survival"], options["clinical"]]
    with mw.results_folder(out, filter(None, given)) as draft:
        common.step("Reading")
        subtypes = mw.read_model(model)
        tables = {name: options[name] for name in cohorts.PATIENT_OPTIONS}
        cohort = _read(files, tables, reading.chosen(reading.OMICS, options, files), subtypes)
        if options["time_unit"] and cohort.survival is not None:
            cohort.survival.attrs["time_unit"] = options["time_unit"]
        known = cohorts.labels(known_file, options["known_subtypes"], cohort, "--known-subtypes")
        common.step("Placing")
        placed = subtypes.predict(
            cohort, known=known, align=options["align"], n_jobs=options["jobs"]
        )
        mw.write_assignment(placed, draft, survival=cohort.survival)
        draft.describe("predict", cohort.files | inputs, options | {"scales": placed.scales})
    for line in [*placed.summary(), "", *cohort.notes]:
        common.say(line)
    common.say(f"Results are in {out}; start with report.html.")


def _read(
    files: dict[str, Path], tables: dict[str, Any], chosen: dict[str, Any], model: "mw.SubtypeModel"
) -> "mw.Cohort":
    """Where the files leave in doubt which side holds the patients, the model's features tell."""
    try:
        return mw.read_cohort(files, **tables, **chosen)
    except mw.InputError:
        asked = chosen.get("samples_in", {})
        if not isinstance(asked, dict):
            raise
        features = {str(feature) for own in model.features.values() for feature in own}
        found = {
            name: side
            for name in files
            if name not in asked and (side := _side(name, files[name], chosen, features))
        }
        if not found:
            raise
    chosen = chosen | {"samples_in": found | asked}
    cohort = mw.read_cohort(files, **tables, **chosen)
    notes = [
        note.replace("as asked", "as the other side has the model's features")
        if note.partition(":")[0] in found
        else note
        for note in cohort.notes
    ]
    return replace(cohort, notes=notes)


def _side(name: str, file: Path, chosen: dict[str, Any], features: set[str]) -> str | None:
    """The side opposite to the one that names more of the `features`."""
    own: dict[str, Any] = {
        key: value.get(name) if isinstance(value, dict) else value for key, value in chosen.items()
    }
    # One reading shows both sides, but a table with text in it can be read in only one way.
    for side, other in (("rows", "columns"), ("columns", "rows")):
        own["samples_in"] = side
        with suppress(mw.InputError), warnings.catch_warnings(action="ignore"):
            read = mw.read_omics({name: file}, **own).values()
            as_samples, as_features = (
                sum(len(features.intersection(map(str, table.axes[axis]))) for table in read)
                for axis in (0, 1)
            )
            return (
                None if as_samples == as_features else other if as_samples > as_features else side
            )
    return None
