"""Omics tables: preprocessing and simulation."""
