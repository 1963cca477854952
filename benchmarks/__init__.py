"""Every figure in the docs, measured. Run `python -m benchmarks --help`."""
