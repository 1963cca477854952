"""The files that a command reads, and how. Light, since the command line imports it at start-up."""

from dataclasses import dataclass
from pathlib import Path

from fewlabel.errors import InputError

ONLY_BLANKS = "blank"
NO_HEADER = "none"


@dataclass(frozen=True)
class SourceFiles:
    """`unlabelled` lists cell values that mean no label. With no `table`, the rows are the edges' nodes.

    With the address of a `ray` cluster, a Parquet table stays on disk for its workers to read.
    `header`, `ends` and `kinds` settle what the table or the edge list leaves in doubt.
    """

    table: Path | None
    target: str | None = None
    id: str | None = None
    edges: Path | None = None
    labels: tuple[Path, ...] = ()
    unlabelled: tuple[str, ...] = ()
    encoding: str | None = None
    sheet: str | None = None
    ray: str | None = None
    header: str | None = None
    ends: str | None = None
    kinds: int | None = None

    def __post_init__(self) -> None:
        if self.table is None and self.edges is None:
            raise InputError(
                "Give a table or a folder of images; or --edges and --labels for a network alone."
            )
        for path in self.paths:
            if not path.exists():
                raise InputError(f"There is no file {path}.")

    @property
    def paths(self) -> list[Path]:
        return [path for path in (self.table, self.edges, *self.labels) if path is not None]
