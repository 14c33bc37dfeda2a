"""Placing new patients in known subtypes: the model, its file, and its validation."""
