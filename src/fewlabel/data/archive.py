"""Plain data as JSON, and arrays as safetensors, in one file that cannot hold code.

The JSON is a list of nodes, `[tag, content]`. Inside a node, `[i]` stands for the earlier node i and anything
else for itself, so an object that is used twice is stored once. The last node is the state.
"""

import base64
import dataclasses
import datetime
import decimal
import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import safetensors.numpy
from scipy import sparse

from fewlabel.data.files.atomic import replacing
from fewlabel.errors import InputError

type Modules = Callable[..., Any] | Mapping[str, Callable[..., Any]] | None
type Tags = Mapping[str, str]
"""For each dataclass that a file may hold, its tag and its place as `module:name`."""
type Node = tuple[str, Any]

_MOMENTS: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date, "time": datetime.time}


def save(path: Path, state: Mapping[str, object], tags: Tags | None = None, version: int = 0) -> None:
    by_place = {place: tag for tag, place in (tags or {}).items()}
    nodes, arrays = flattened(state, lambda kind: by_place.get(f"{kind.__module__}:{kind.__name__}"))
    arrays["nodes"] = np.frombuffer(json.dumps(nodes).encode(), np.uint8)
    header = json.dumps({"version": version, "checksum": _checksum(arrays)})
    with replacing(path) as file:
        file.write(safetensors.numpy.save(arrays, metadata={"fewlabel": header}))


def load(path: Path, tags: Tags | None = None, modules: Modules = None, newest: int = 0) -> Archive:
    """`modules` stands in for the user's own callables: one for all of them, or one for each field name."""
    with blaming(path):
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["fewlabel"])
            if header["version"] > newest:
                raise InputError(f"{path} was saved by a newer fewlabel. Upgrade fewlabel to open it.")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(arrays):
            raise ValueError("its checksum is wrong")
        nodes = json.loads(arrays["nodes"].tobytes())
    return Archive(path, header["version"], nodes, arrays, tags or {}, modules)


def flattened(
    value: object, tag_of: Callable[[type], str | None]
) -> tuple[list[Node], dict[str, np.ndarray]]:
    writer = _Writer(tag_of)
    writer.add(value)
    return writer.nodes, writer.arrays


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # Whatever fails, the content of the file is at fault.
        raise InputError(f"{path} is damaged, or is not a fewlabel model ({error!s:.100}).") from error


def _checksum(arrays: dict[str, np.ndarray]) -> int:
    parts = [(name, array.dtype.name, array.shape, zlib.crc32(array.data)) for name, array in arrays.items()]
    return zlib.crc32(json.dumps(sorted(parts)).encode())


class _Writer:
    def __init__(self, tag_of: Callable[[type], str | None]) -> None:
        self.tag_of = tag_of
        self.nodes: list[Node] = []
        self.arrays: dict[str, np.ndarray] = {}
        # Holding each object keeps a later one from reusing its id.
        self.seen: dict[int, tuple[int, Any]] = {}

    def add(self, value: Any, field: str | None = None) -> Any:
        if value is None or (
            isinstance(value, bool | int | float | str) and not isinstance(value, np.generic)
        ):
            return value
        if id(value) not in self.seen:
            self.nodes.append(self._node(value, field))
            self.seen[id(value)] = len(self.nodes) - 1, value
        return [self.seen[id(value)][0]]

    def _node(self, value: Any, field: str | None) -> Node:
        kind = type(value)
        if isinstance(value, np.generic):
            return "scalar", self.add(np.asarray(value))
        if isinstance(value, np.ndarray):
            return self._array_node(value)
        if isinstance(value, list | tuple):
            return "list" if isinstance(value, list) else "tuple", [self.add(item) for item in value]
        if isinstance(value, Mapping):
            return "dict", [(self.add(key), self.add(item, field)) for key, item in value.items()]
        if sparse.issparse(value) and value.format == "csr":
            return "csr", [self.add(part) for part in (value.data, value.indices, value.indptr, value.shape)]
        if dataclasses.is_dataclass(kind) and (own_tag := self.tag_of(kind)):
            names = [own.name for own in dataclasses.fields(kind) if own.init]
            fields = {name: self.add(getattr(value, name), name) for name in names}
            return "object", (own_tag, fields)
        if isinstance(value, bytes):
            return "bytes", base64.b64encode(value).decode()
        if isinstance(value, decimal.Decimal):
            return "decimal", str(value)
        for tag, moment in _MOMENTS.items():
            if isinstance(value, moment):
                return tag, value.isoformat()
        if callable(value) and field:
            return "callable", field
        raise InputError(f"A model file cannot hold a {kind.__module__}.{kind.__name__}. Use plain values.")

    def _array_node(self, array: np.ndarray) -> Node:
        if array.dtype.kind in "OSTU":
            # The plain `StringDType` would turn a mark of a missing value into text.
            kind = "O" if hasattr(array.dtype, "na_object") else array.dtype.kind
            return "items", ([self.add(item) for item in array.ravel().tolist()], kind, array.shape)
        stored = array.view(np.int64) if array.dtype.kind in "mM" else array
        name = str(len(self.arrays))
        self.arrays[name] = np.ascontiguousarray(stored)
        return "array", (name, array.dtype.str if array.dtype.kind in "mM" else None, array.shape)


@dataclasses.dataclass
class Archive:
    """An opened file. Only the entries that are asked for are built, and only their classes imported."""

    path: Path
    version: int
    nodes: list[Node]
    arrays: dict[str, np.ndarray]
    tags: Tags
    modules: Modules
    _built: dict[int, Any] = dataclasses.field(default_factory=dict)

    def get(self, entry: str) -> Any:
        with blaming(self.path):
            return self._value(dict(self.nodes[-1][1])[entry])

    def entries(self) -> dict[str, Any]:
        with blaming(self.path):
            return dict(self._value([len(self.nodes) - 1]))

    def _value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        if value[0] not in self._built:
            self._built[value[0]] = self._build(*self.nodes[value[0]])
        return self._built[value[0]]

    def _build(self, tag: str, content: Any) -> Any:
        match tag, content:
            case "scalar", array:
                return self._value(array)[()]
            case "array", [name, time_type, shape]:
                array = self.arrays[name].reshape(shape)
                return array.view(time_type) if time_type else array
            case "items", [items, "O" | "S" | "T" | "U" as kind, shape]:
                return np.fromiter(map(self._value, items), object, len(items)).reshape(shape).astype(kind)
            case "list" | "tuple", items:
                return (list if tag == "list" else tuple)(map(self._value, items))
            case "dict", pairs:
                return {self._value(key): self._value(item) for key, item in pairs}
            case "csr", parts:
                data, indices, indptr, shape = map(self._value, parts)
                matrix = sparse.csr_array((data, indices, indptr), shape)
                matrix.check_format(full_check=True)  # SciPy's kernels trust their indices.
                return matrix
            case "object", [name, fields]:
                if name not in self.tags:
                    raise ValueError(f"{name} is not part of a model")
                return resolve_name(self.tags[name])(**{key: self._value(own) for key, own in fields.items()})
            case "bytes", text:
                return base64.b64decode(text)
            case "decimal", text:
                return decimal.Decimal(text)
            case "callable", field:
                return self._callable(field)
        return _MOMENTS[tag].fromisoformat(content)

    def _callable(self, field: str) -> Callable[..., Any]:
        found = self.modules.get(field) if isinstance(self.modules, Mapping) else self.modules
        if found is None:
            raise InputError(
                f"This model was fitted with your own {field}, and a model file holds no code. "
                f"Pass it again in Python: Classifier.load(path, modules={{{field!r}: ...}})."
            )
        return found
