"""Several files about the same samples, oriented and matched."""

from collections.abc import Mapping, Sequence

import pandas as pd

from multiplexwalk.checks import require_choice
from multiplexwalk.convert.omics_layers import PerLayer
from multiplexwalk.errors import InputError, about
from multiplexwalk.io.clinical import to_clinical
from multiplexwalk.io.cohort_files import CohortFiles, Files
from multiplexwalk.io.endpoints import possible_endpoints
from multiplexwalk.io.joining import match_layers, once_a_patient, patients_of
from multiplexwalk.io.omics_tables import read_matrices, to_table
from multiplexwalk.io.options import Header, Worksheet
from multiplexwalk.io.orientation import SIDES, orient
from multiplexwalk.io.records import Records, read_records
from multiplexwalk.io.samples import rows_for_samples
from multiplexwalk.io.survival import Columns, to_survival
from multiplexwalk.omics.cohort import Cohort
from multiplexwalk.runtime.progress import working
from multiplexwalk.runtime.remarks import Remarks
from multiplexwalk.runtime.staging import PathLike


def read_omics(
    files: Files,
    samples_in: PerLayer[str | None] = None,
    *,
    columns: PerLayer[str | Sequence[str] | None] = None,
    id_column: PerLayer[str | None] = None,
    header: PerLayer[Header] = None,
    sheet: PerLayer[Worksheet] = None,
    decimal: PerLayer[str | None] = None,
    sample_sheet: PerLayer[PathLike | None] = None,
) -> dict[str, pd.DataFrame]:
    r"""Read several omics tables, and give each sample one spelling of its id.

    A table keeps the samples that other tables lack.

    Parameters
    ----------
    files
        A file for each layer name, in any format of `read_table`, or one file, which gives its
        name to the layer. An h5mu file gives a table for each modality.
    samples_in
        "rows" or "columns" for all files, or a mapping of some layer names to those. By default it
        is settled from the formats and the ids, and an `InputError` asks where they leave doubt.
    columns, id_column, header, sheet, decimal, sample_sheet
        As in `read_table`: one value for all files, or a mapping of some layer names to those.

    Returns
    -------
    dict of str to pandas.DataFrame
        The tables by name, with samples in rows. The `attrs["notes"]` of each says what was chosen
        and matched.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> _ = Path("rna.csv").write_text("gene,P1,P2,P3\nTP53,7.1,5.2,6.0\nMYC,3.3,9.0,4.4\n")
    >>> _ = Path("cnv.csv").write_text("sample,TP53,MYC\nP1,0,1\nP2,-1,2\n")
    >>> tables = mw.read_omics({"rna": "rna.csv", "cnv": "cnv.csv"})
    >>> {name: table.index.tolist() for name, table in tables.items()}
    {'rna': ['P1', 'P2', 'P3'], 'cnv': ['P1', 'P2']}
    """
    cohort = read_cohort(
        files,
        samples_in=samples_in,
        columns=columns,
        id_column=id_column,
        header=header,
        sheet=sheet,
        decimal=decimal,
        sample_sheet=sample_sheet,
    )
    for name, table in cohort.tables.items():
        table.attrs["notes"] = [line for line in cohort.notes if line.startswith(f"{name}: ")]
    return dict(cohort.tables)


@working("Reading")
def read_cohort(
    omics: Files,
    survival: PathLike | None = None,
    clinical: PathLike | None = None,
    *,
    samples_in: PerLayer[str | None] = None,
    time_column: str | None = None,
    event_column: str | None = None,
    start_column: str | None = None,
    columns: PerLayer[str | Sequence[str] | None] = None,
    id_column: PerLayer[str | None] = None,
    header: PerLayer[Header] = None,
    sheet: PerLayer[Worksheet] = None,
    decimal: PerLayer[str | None] = None,
    sample_sheet: PerLayer[PathLike | None] = None,
) -> Cohort:
    r"""Read omics tables with a survival and a clinical table, all on the omics tables' ids.

    A patient's survival goes to one sample, the primary tumour if there is one.

    Parameters
    ----------
    omics
        A file for each layer name, or one file, as in `read_omics`. The folder of a cBioPortal
        study gives its layers, survival and clinical data.
    survival
        The file of follow-up, if there is one. It is read as by `read_survival`.
    clinical
        The clinical file, if there is one. It is read as by `read_clinical`.
    samples_in, columns, id_column, header, sheet, decimal, sample_sheet
        As in `read_table`, for files that leave doubt. Give a mapping by layer name, "survival" or
        "clinical". One value is for every omics file, but `sheet` for every workbook and
        `sample_sheet` for every folder.
    time_column, event_column, start_column
        The survival file's columns, as in `read_survival`.

    Returns
    -------
    Cohort
        Its `notes` say what was read, chosen and matched.

    Examples
    --------
    >>> import multiplexwalk as mw
    >>> from pathlib import Path
    >>> _ = Path("rna.csv").write_text("gene,P1,P2\nTP53,7.1,5.2\nMYC,3.3,9.0\n")
    >>> _ = Path("survival.csv").write_text("sample,time,event\nP1,410,0\nP2,95,1\n")
    >>> mw.read_cohort({"rna": "rna.csv"}, survival="survival.csv")
    <Cohort: 1 table (rna), survival>
    """
    notes, endpoint = Remarks(""), Columns(time_column, event_column, start_column)
    options = {
        "columns": columns,
        "id_column": id_column,
        "header": header,
        "sheet": sheet,
        "decimal": decimal,
        "sample_sheet": sample_sheet,
    }
    files = CohortFiles(omics, survival, clinical, options, notes)
    sides = dict(samples_in) if isinstance(samples_in, Mapping) else {}
    records = {}
    for role, path in files.described.items():
        side = None if role in files.layers else sides.pop(role, None)
        records[role] = read_records(path, files.readings[role], notes.on(role), side)
    tables = _omics(files, sides if isinstance(samples_in, Mapping) else samples_in, records, notes)
    samples = match_layers(tables, notes)
    patients = patients_of(records.get("clinical"), samples)
    traits, outcomes = _traits(files, records, samples, patients, notes), None
    if source := _survival_role(files, records, endpoint):
        with about(str(files.described[source])):
            on = notes.on("survival")
            table = to_survival(records[source], on, endpoint, [*samples, *patients.values()])
            rows = rows_for_samples(samples, table, on, any_tumour=True, patients=patients)
            outcomes = once_a_patient(rows, tables, traits, on)
            outcomes.attrs = table.attrs
    return Cohort(tables, outcomes, traits, notes=notes.lines, files=files.inputs)


def _omics(
    files: CohortFiles,
    samples_in: PerLayer[str | None],
    records: Mapping[str, Records],
    notes: Remarks,
) -> dict[str, pd.DataFrame]:
    matrices = {}
    for name, path in files.layers.items():
        for modality, matrix in read_matrices(path, files.readings[name], notes.on(name)).items():
            is_taken = modality in files.layers.keys() - {name} or modality in matrices
            matrices[f"{name}.{modality}" if is_taken else modality or name] = matrix
    sides = samples_in if isinstance(samples_in, Mapping) else dict.fromkeys(matrices, samples_in)
    for name, side in sides.items():
        require_choice("a layer in samples_in", name, matrices)
        require_choice("samples_in", side, (None, *SIDES))
    known = {role: table.ids() for role, table in records.items()}
    choices = orient(matrices, {name: side for name, side in sides.items() if side}, known)
    tables = {}
    for name, matrix in matrices.items():
        with about(f"{name} ({files.layers[name]})" if name in files.layers else name):
            tables[name] = to_table(matrix, choices[name], notes.on(name))
    if files.study and "mutation" in tables:
        sequenced = tables["mutation"].index.union(files.study.sequenced, sort=False)
        tables["mutation"] = tables["mutation"].reindex(sequenced.rename("sample"), fill_value=0)
    return tables


def _traits(
    files: CohortFiles,
    records: Mapping[str, Records],
    samples: list[str],
    patients: Mapping[str, str],
    notes: Remarks,
) -> pd.DataFrame | None:
    """What is known of each sample and, in a cBioPortal study, of its patient."""
    parts = []
    for role in ("clinical", "patients"):
        if role in records:
            with about(str(files.described[role])):
                own = patients if role == "patients" else None
                parts.append(to_clinical(records[role], notes.on(role), samples, own))
    joined = pd.concat(parts, axis=1) if parts else None
    return None if joined is None else joined.loc[:, ~joined.columns.duplicated()]


def _survival_role(
    files: CohortFiles, records: Mapping[str, Records], given: Columns
) -> str | None:
    """A cBioPortal study keeps its follow-up in a clinical table."""
    if "survival" in records:
        return "survival"
    for role in ("patients", "clinical") if files.study else ():
        if role in records and (any(given) or any(possible_endpoints(records[role]))):
            return role
    if any(given):
        raise InputError("a time or event column was named, but no survival table. Give one.")
    return None
