"""python -m benchmarks [NAME | NAME.PART]..."""

import argparse
from importlib import import_module

NAMES = (
    "speed",
    "commands",
    "scale",
    "neighbours",
    "gam",
    "images",
    "deeplp",
    "auto",
    "priors",
    "jobs",
    "core",
    "files",
    "loop",
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Measure fewlabel. Delete benchmarks/results to start afresh."
    )
    parser.add_argument(
        "names", nargs="*", default=NAMES, help=f"{', '.join(NAMES)}, gpu, or a part, as in gam.headline"
    )
    for choice in parser.parse_args().names:
        name, _, part = choice.partition(".")
        module = import_module(f"benchmarks.{name}")
        for run in [getattr(module, part)] if part else module.PARTS:
            run()
