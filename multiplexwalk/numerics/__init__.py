"""Numerics on plain arrays and CSR matrices; nothing here knows a name."""
