"""`python -m multiplexwalk`."""

from multiplexwalk.cli.main import main

main(prog_name="multiplexwalk")
