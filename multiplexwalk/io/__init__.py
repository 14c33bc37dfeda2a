"""Readers for files as biologists have them."""
