"""Draw the scaling plot: python -m tests.benchmarks.scaling_plot FIGURES.jsonl PLOT.png"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

JOB = "tables to subtypes, at scale"

rows = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
by_size = {int(r["size"].split()[0].replace(",", "")): r for r in rows if r["job"] == JOB}
sizes = sorted(by_size)
figure = Figure(figsize=(9, 3.4), layout="constrained")
time, memory = figure.subplots(1, 2)
ours = [by_size[n]["ours"] for n in sizes]
peer = [by_size[n]["peer"]["best"] * by_size[n]["scale"] for n in sizes]
time.loglog(sizes, [row["best"] for row in ours], "o-", label="multiplexwalk, tables to subtypes")
time.loglog(sizes, peer, "s--", color="grey", label="scikit-learn, neighbour search alone")
time.set(xlabel="Samples", ylabel="Seconds")
time.legend(frameon=False, fontsize="small")
memory.loglog(sizes, [row["memory"] / 2**30 for row in ours], "o-")
memory.set(xlabel="Samples", ylabel="Peak memory added (GiB)")
figure.savefig(sys.argv[2], dpi=110)
