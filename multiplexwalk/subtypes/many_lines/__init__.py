"""`cluster_lines`, compiled, for tables so large that loading numba pays."""
