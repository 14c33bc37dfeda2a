"""The command line: arguments, printing and exit codes, on top of the public API."""
