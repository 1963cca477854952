"""From a user's rows and links to a `Dataset`."""

from typing import TYPE_CHECKING, Any

from fewlabel.data.partitions import Partitions
from fewlabel.encoders.containers import count_rows
from fewlabel.encoders.encoder import Encoder, EncoderOptions, fit_encoder
from fewlabel.encoders.partitioned import fit_partitions
from fewlabel.errors import InputError
from fewlabel.graph.convert import as_graph
from fewlabel.runtime.devices import choose_device

if TYPE_CHECKING:
    from fewlabel.views.dataset import Dataset


def encoded_dataset(
    X: Any, size: int, graph: Any, outside_nodes: int, options: EncoderOptions
) -> tuple[Encoder | None, Dataset]:
    """The encoder is None if no column is of use. A fault in X shows before PyTorch is imported."""
    if X is not None and count_rows(X) != size:
        raise InputError(
            f"X has {count_rows(X)} rows and y has {size}; give a label or a blank for each row."
        )
    links = None if graph is None else as_graph(graph, size + outside_nodes)
    links = links if links and links.edge_count else None
    fit = fit_partitions if isinstance(X, Partitions) else fit_encoder
    encoder, features = (None, None) if X is None else fit(X, options)
    if features is None and links is None:
        unused = [f"{own.name!r} ({own.note})" for own in (encoder.readings if encoder else ())[:5]]
        left_out = f" Left out: {', '.join(unused)}. A column's type overrides that." if unused else ""
        raise InputError(
            f"There is nothing to learn from: give at least one usable column, or links.{left_out}"
        )

    from fewlabel.views.dataset import Dataset

    return None if features is None else encoder, Dataset(
        features, links, size, choose_device(options.device)
    )
