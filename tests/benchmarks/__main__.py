"""Time the jobs that users wait for, each beside the best other tool for it."""

import argparse
import json
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path

from tests.benchmarks import page
from tests.benchmarks.harness import BENCHMARKS, Skip, run

MODULES = (
    "bench_fusion",
    "bench_cells",
    "bench_walk",
    "bench_analysis",
    "bench_study",
    "bench_files",
)


def run_all(entries, path):
    """Print each row and add it to the file at `path`. Return the names of those that failed."""
    rows = json.loads(path.read_text())["rows"] if path and path.exists() else {}
    machine, failed = page.describe_machine(), []
    print(page.HEADER)
    for entry in entries:
        try:
            row = run(entry)
        except Skip as reason:
            row = {"not_run": str(reason)}
        except Exception:
            traceback.print_exc()
            failed.append(entry.name)
            row = {"not_run": "failed"}
        print(page.format_row(entry.name, row), flush=True)
        rows[entry.name] = row
        if path:
            path.write_text(json.dumps({"machine": machine, "rows": rows}, indent=1))
    return failed


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    add = parser.add_argument
    add("--json", type=Path, metavar="FILE", help="save the figures; its other rows are kept")
    add("--only", default="", metavar="TEXT", help="run the rows whose job or table has this text")
    add("--million", action="store_true", help="run the row of 1,000,000 samples, and no other")
    add("--page", type=Path, metavar="FILE", help="run nothing; put FILE's figures in the docs")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for module in MODULES:
        import_module(f"tests.benchmarks.{module}")
    if options.page:
        page.rewrite(json.loads(options.page.read_text()))
        return
    entries = [
        entry
        for entry in BENCHMARKS
        if entry.on_request == options.million and options.only in f"{entry.table} {entry.name}"
    ]
    if not entries:
        parser.error(f"no job or table has {options.only!r} in its name")
    if failed := run_all(entries, options.json):
        sys.exit(f"Failed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
