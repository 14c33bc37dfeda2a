"""Reading files, against pandas.read_csv with its defaults, which checks and matches nothing."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import multiplexwalk as mw
from tests.benchmarks.harness import Contest, benchmark


def write(columns, path):
    options = csv.WriteOptions(delimiter="\t", quoting_style="none", include_header=False)
    with path.open("wb") as file:
        file.write("\t".join(columns).encode() + b"\n")
        csv.write_csv(pa.table(columns), file, options)
    return path


def barcodes(count, suffix=""):
    return [f"TCGA-{i // 10_000:02}-{i % 10_000:04}{suffix}" for i in range(count)]


def omics(n_features, n_samples, path, suffix=""):
    values = np.random.default_rng(0).normal(size=(n_samples, n_features)).round(4)
    genes = [f"ENSG{i:011}" for i in range(n_features)]
    return write(
        {"gene": genes} | dict(zip(barcodes(n_samples, suffix), values, strict=True)), path
    )


def survival(n_samples, path):
    random = np.random.default_rng(0)
    time, event = random.integers(1, 5000, n_samples), random.integers(0, 2, n_samples)
    return write({"sample": barcodes(n_samples), "time": time, "event": event}, path)


def against_pandas(reader, path):
    return Contest(lambda: reader(path), lambda: pd.read_csv(path, sep="\t"))


SHAPES = {
    "2,000 x 100": (2000, 100),
    "20,000 x 500": (20_000, 500),
    "450,000 x 100": (450_000, 100),
}


@benchmark("read_table", peer="pandas.read_csv", sizes=SHAPES)
def table(shape, folder):
    contest = against_pandas(mw.read_table, omics(*shape, folder / "omics.tsv"))
    return contest._replace(remark=lambda read: f"array {read.size * 8 / 2**20:,.0f} MiB")


@benchmark(
    "read_cohort", peer="pandas.read_csv", sizes={f"{n} samples": n for n in (40, 400, 4000)}
)
def cohort(n_samples, folder):
    files = {name: omics(2000, n_samples, folder / f"{name}.tsv", "-01A") for name in "ab"}
    outcome = survival(n_samples, folder / "survival.tsv")
    return Contest(
        lambda: mw.read_cohort(files, outcome),
        lambda: [pd.read_csv(path, sep="\t") for path in (*files.values(), outcome)],
    )


ROWS = {f"{n:,} rows": n for n in (100, 1000, 10_000)}


@benchmark("read_survival", peer="pandas.read_csv", sizes=ROWS)
def outcomes(n_samples, folder):
    return against_pandas(mw.read_survival, survival(n_samples, folder / "survival.tsv"))


@benchmark("read_clinical", peer="pandas.read_csv", sizes=ROWS)
def clinical(n_samples, folder):
    random = np.random.default_rng(0)
    columns = {f"measure {j}": random.integers(20, 90, n_samples) for j in range(15)}
    columns |= {f"stage {j}": random.choice(["I", "II", "III"], n_samples) for j in range(15)}
    path = write({"sample": barcodes(n_samples)} | columns, folder / "clinical.tsv")
    return against_pandas(mw.read_clinical, path)


EDGES = {f"{n:,} edges": n for n in (20_000, 200_000, 2_000_000)}


@benchmark("read_edges", peer="pandas.read_csv", sizes=EDGES)
def edges(n_edges, folder):
    random = np.random.default_rng(0)
    genes = np.array([f"GENE{i}" for i in range(20_000)])
    columns = {end: random.choice(genes, n_edges) for end in ("source", "target")}
    path = write(columns | {"weight": random.random(n_edges).round(3)}, folder / "edges.tsv")
    return against_pandas(mw.read_edges, path)


@benchmark("read_gene_sets", peer="str.split", sizes={f"{n:,} sets": n for n in (50, 1000, 10_000)})
def gene_sets(n_sets, folder):
    members = np.random.default_rng(0).integers(20_000, size=(n_sets, 100))
    lines = ("\t".join([f"set{i}", "", *(f"G{g}" for g in row)]) for i, row in enumerate(members))
    path = folder / "sets.gmt"
    path.write_text("\n".join(lines))
    return Contest(
        lambda: mw.read_gene_sets(path),
        lambda: [line.split("\t") for line in path.read_text().splitlines()],
    )
