"""A whole subtype study, and its tables, figures and report."""
