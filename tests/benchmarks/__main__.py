"""Time every feature beside its peer and print one Markdown table.

Each row runs in a new process, so that the first call pays for its imports and for loading
compiled code. Usage: python -m tests.benchmarks [--only TEXT] [--size TEXT] [--json FILE]
"""

import argparse
import importlib
import json
import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.benchmarks.harness import BENCHMARKS, Skip, measure

HEADER = (
    "| Job | Size | Peer | Time | Speed-up | First call | Peak MiB (peer's) | Remark |\n"
    "|---|---|---|--:|--:|--:|--:|---|"
)


def run_row(name, size):
    warnings.simplefilter("ignore")
    entry = BENCHMARKS[name]
    with TemporaryDirectory() as folder:
        try:
            contest = entry.prepare(entry.sizes[size], Path(folder))
        except Skip as reason:
            return {"skipped": str(reason)}
        result, ours = measure(contest.ours)
        remark = contest.remark(result) if contest.remark else ""
        del result
        _, peer = measure(contest.peer)
    return {"ours": ours, "peer": peer, "scale": contest.peer_scale, "remark": remark}


def format_row(name, size, row):
    start = f"| {name} | {size} | {BENCHMARKS[name].peer} |"
    if "skipped" in row:
        return f"{start} | | | | {row['skipped']} |"
    ours, peer, scale = row["ours"], row["peer"], row["scale"]
    best, first = (scale * peer[time] / ours[time] for time in ("best", "first"))
    memory = f"{ours['memory'] / 2**20:,.0f} ({peer['memory'] / 2**20:,.0f})"
    remark = "; ".join(filter(None, [row["remark"], "peer extrapolated" * (scale != 1)]))
    return f"{start} {ours['best']:.3g} s | {best:,.1f}× | {first:,.1f}× | {memory} | {remark} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="jobs whose name or module holds this text")
    parser.add_argument("--size", default="", help="sizes whose label holds this text")
    parser.add_argument("--json", type=Path, help="append the raw figures here, a line a row")
    parser.add_argument("--row", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.row:
        module, name, size = options.row
        importlib.import_module(module)
        print(json.dumps(run_row(name, size)))
        return
    for path in sorted(Path(__file__).parent.glob("bench_*.py")):
        importlib.import_module(f"tests.benchmarks.{path.stem}")
    print(HEADER)
    for name, entry in BENCHMARKS.items():
        module = entry.prepare.__module__
        for size in entry.sizes:
            if options.only in f"{module} {name}" and options.size in size:
                line = [sys.executable, "-m", "tests.benchmarks", "--row", module, name, size]
                child = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True)
                row = json.loads(child.stdout.splitlines()[-1])
                print(format_row(name, size, row), flush=True)
                if options.json:
                    with options.json.open("a") as file:
                        print(json.dumps({"job": name, "size": size, **row}), file=file)


main()
