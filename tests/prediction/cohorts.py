"""Simulated expression on a log2 scale: each gene has its own level, as real ones do."""

import numpy as np
import pandas as pd

import multiplexwalk as mw

WIDTHS = {"rna": 120, "mirna": 40}


def tumours(n, prefix, seed, organ=0):
    """Tables and subtypes. An `organ` has its own levels, subtypes and correlated genes."""
    biology, rng = np.random.default_rng([organ, 0]), np.random.default_rng([seed, 1])
    samples = pd.Index([f"{prefix}-{i:03}" for i in range(n)])
    groups, tables = np.arange(n) % 3, {}
    for name, width in WIDTHS.items():
        levels, centres = biology.uniform(4, 12, width), biology.normal(0, 0.6, (3, width))
        shared = rng.normal(size=(n, 2)) @ biology.normal(0, 0.3, (2, width))
        values = levels + centres[groups] + shared + rng.normal(0, 0.6, (n, width))
        tables[name] = pd.DataFrame(values, samples, [f"{name}{j}" for j in range(width)])
    return tables, pd.Series(np.array(["basal", "her2", "luminal"])[groups], samples)


def follow_up(labels, seed, worst="basal"):
    rng = np.random.default_rng(seed)
    time = rng.exponential(np.where(labels == worst, 100, 1000))
    return pd.DataFrame({"time": time, "event": rng.random(len(labels)) < 0.8}, labels.index)


def model_of(tables, labels, survival=None):
    return mw.run_study(mw.Cohort(tables, survival), labels=labels, evidence=False).model
