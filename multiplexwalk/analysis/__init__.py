"""Measures of a graph: centralities, communities, paths, the likeness of layers, null models."""
