"""One omics table, one survival table and one edge list, saved in each way that people do."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pytest

import multiplexwalk as mw

OMICS = [
    ["gene", "Zoë 1", "001", "NA", "1e5"],
    ["TP53", "1.5", "1234.25", "-3", "NA"],
    ["NA", "2.25", "", "12000.5", "0"],
    ["MYC", "0.125", "7.5", "8.5", "1e-3"],
]
SURVIVAL = [
    ["sample", "time", "event"],
    ["001", "10.5", "1"],
    ["NA", "1200", "0"],
    ["Zoë 1", "3", "1"],
]
EDGES = [
    ["source", "target", "weight"],
    ["TP53", "NA", "0.5"],
    ["007", "Zoë 1", "1200.25"],
    ["NA", "007", "2"],
]


def check_omics(path):
    table = mw.read_table(path)
    assert list(table.index) == ["Zoë 1", "001", "NA", "1e5"]
    assert list(table.columns) == ["TP53", "NA", "MYC"]
    expected = [[1.5, 1234.25, -3, np.nan], [2.25, np.nan, 12000.5, 0], [0.125, 7.5, 8.5, 0.001]]
    np.testing.assert_array_equal(table.T, expected)


def check_survival(path):
    table = mw.read_survival(path)
    assert list(table.itertuples(name=None)) == [("001", 10.5, 1), ("NA", 1200, 0), ("Zoë 1", 3, 1)]


def check_edges(path):
    assert mw.read_edges(path).to_dict("list") == {
        "source": ["TP53", "007", "NA"],
        "target": ["NA", "Zoë 1", "007"],
        "weight": [0.5, 1200.25, 2],
    }


def text(rows, delimiter="\t", end="\n", **options):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=end, **options).writerows(rows)
    return out.getvalue()


def changed(rows, change):
    return [[change(cell) for cell in row] for row in rows]


def padded(rows, *cells):
    return [*cells] + [""] * (len(rows[0]) - len(cells))


def spaced(rows):
    return text([[cell or "NA" for cell in row] for row in rows], " ")


def zipped(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr("table.tsv", data)
    return out.getvalue()


def workbook(rows):
    book, out = pytest.importorskip("openpyxl").Workbook(), io.BytesIO()
    for row in [["A title"], [], *rows]:
        book.active.append([float(c) if "." in c else c or None for c in row])
    book.save(out)
    return out.getvalue()


def decimal_commas(rows):
    return changed(rows, lambda cell: cell.replace(".", ","))


FORMS = {
    "tabs": text,
    "commas": lambda rows: text(rows, ","),
    "semicolons": lambda rows: text(rows, ";"),
    "spaces": spaced,
    "aligned": lambda rows: spaced(rows).replace(" ", "   ").replace("ë   ", "ë "),
    "spaces under a title": lambda rows: "Our first study\n" + spaced(rows),
    "comma and space": lambda rows: "\n".join(", ".join(row) for row in rows),
    "decimal commas": lambda rows: text(decimal_commas(rows), ";"),
    "decimal commas and tabs": lambda rows: text(decimal_commas(rows)),
    "decimal commas in quotes": lambda rows: text(decimal_commas(rows), ","),
    "title over decimal commas": lambda rows: "Study, 2020\n" + text(decimal_commas(rows), ";"),
    "decimal commas and spaces": lambda rows: spaced(decimal_commas(rows)),
    "thousands": lambda rows: text(rows).replace("1234", "1,234").replace("1200.", "1,200."),
    "all quoted": lambda rows: text(rows, ",", quoting=csv.QUOTE_ALL),
    "Windows line ends": lambda rows: text(rows, end="\r\n"),
    "doubled line ends": lambda rows: text(rows, end="\r\r\n"),
    "old Mac line ends": lambda rows: text(rows, end="\r"),
    "byte order mark": lambda rows: text(rows, ",").encode("utf-8-sig"),
    "UTF-16": lambda rows: text(rows, end="\r\n").encode("utf-16"),
    "Windows-1252": lambda rows: text(rows).encode("cp1252"),
    "separate accents": lambda rows: text(rows).replace("ë", "e\u0308"),
    "gzip": lambda rows: gzip.compress(text(rows).encode()),
    "bzip2": lambda rows: bz2.compress(text(rows).encode(), 1),
    "xz": lambda rows: lzma.compress(text(rows).encode()),
    "zip": lambda rows: zipped(text(rows)),
    "workbook": workbook,
    "title": lambda rows: "Table S1. Our data, 2020\n\n" + text(rows, ","),
    "padded title": lambda rows: text([padded(rows, "Table S1"), padded(rows), *rows]),
    "export details": lambda rows: "Exported\t2020\nBy\tcore lab\n" + text(rows),
    "group names": lambda rows: text([padded(rows, "Details", "Values"), *rows]),
    "units": lambda rows: text([rows[0], ["", *"-" * (len(rows[0]) - 1)], *rows[1:]]),
    "comments": lambda rows: f'# a 5" disk\n{text(rows[:2])}# more\n{text(rows[2:])}#end\n',
    "commented header": lambda rows: "#" + text(rows),
    "separator hint": lambda rows: "sep=;\n" + text(rows, ";"),
    "empty rows": lambda rows: text([*rows[:2], [], ["  "], padded(rows), *rows[2:], padded(rows)]),
    "trailing separators": lambda rows: text([[*row, ""] for row in rows]),
    "trailing separators below": lambda rows: text([rows[0], *([*row, ""] for row in rows[1:])]),
    "empty first column": lambda rows: text([["", *row] for row in rows]),
    "row numbers": lambda rows: text([[i or "", *row] for i, row in enumerate(rows)], ","),
    "R's row numbers": lambda rows: text([rows[0], *([i, *r] for i, r in enumerate(rows[1:], 1))]),
    "spaces round cells": lambda rows: text(changed(rows, lambda cell: f" {cell} ")),
    "capitals": lambda rows: text([[rows[0][0].upper(), *rows[0][1:]], *rows[1:]]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("rows", "check"),
    [(OMICS, check_omics), (SURVIVAL, check_survival), (EDGES, check_edges)],
    ids=["omics", "survival", "edges"],
)
def test_every_form_gives_the_same_result(saved, form, rows, check):
    check(saved(FORMS[form](rows)))
