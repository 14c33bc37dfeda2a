"""What every graph can do with files and with other libraries."""


class Exportable:
    """Writing, showing and converting, for every kind of graph."""
