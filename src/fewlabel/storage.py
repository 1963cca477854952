"""Model files: plain data as JSON, and arrays as safetensors, in one file that cannot hold code.

The JSON is a list of nodes, `[tag, content]`. Inside a node, `[i]` stands for the earlier node i and anything
else for itself, so an object that is used twice is stored once. The last node is the state.
"""

import base64
import dataclasses
import datetime
import decimal
import hashlib
import importlib
import json
import os
import re
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy
from scipy import sparse

from fewlabel.data.files.atomic import replacing
from fewlabel.errors import InputError

VERSION = 1
Modules: TypeAlias = Callable[..., Any] | Mapping[str, Callable[..., Any]] | None

_MOMENTS: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date, "time": datetime.time}
_OWN_MODULE = re.compile(r"fewlabel(\.[a-z]\w*)+")


def save(path: str | os.PathLike[str], state: dict[str, object]) -> None:
    writer = _Writer()
    writer.add(state)
    arrays = writer.arrays | {"nodes": np.frombuffer(json.dumps(writer.nodes).encode(), np.uint8)}
    header = json.dumps({"version": VERSION, "checksum": _checksum(arrays)})
    with replacing(Path(path)) as file:
        file.write(safetensors.numpy.save(arrays, metadata={"fewlabel": header}))


def load(path: str | os.PathLike[str], modules: Modules = None) -> dict[str, Any]:
    """`modules` stands in for the user's own callables: one for all of them, or one for each field name."""
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}.")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["fewlabel"])
            if header["version"] > VERSION:
                raise InputError(f"{path} was saved by a newer fewlabel. Upgrade fewlabel to open it.")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(arrays):
            raise ValueError("its checksum is wrong")
        reader = _Reader(arrays, modules)
        for tag, content in json.loads(arrays["nodes"].tobytes()):
            reader.built.append(reader.build(tag, content))
        return dict(reader.built[-1])
    except InputError:
        raise
    except Exception as error:  # Whatever fails, the content of the file is at fault.
        raise InputError(f"{path} is damaged, or is not a fewlabel model ({error!s:.100}).") from error


def fingerprint(value: object) -> str:
    """Differs whenever what a file would hold of `value` does."""
    writer = _Writer()
    writer.add((value,))
    digest = hashlib.sha256(json.dumps(writer.nodes).encode())
    for array in writer.arrays.values():
        digest.update(array.dtype.str.encode())
        digest.update(array.data)
    return digest.hexdigest()[:32]


def _checksum(arrays: dict[str, np.ndarray]) -> int:
    parts = [(name, array.dtype.name, array.shape, zlib.crc32(array.data)) for name, array in arrays.items()]
    return zlib.crc32(json.dumps(sorted(parts)).encode())


class _Writer:
    def __init__(self) -> None:
        self.nodes: list[tuple[str, Any]] = []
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

    def _node(self, value: Any, field: str | None) -> tuple[str, Any]:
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
        if dataclasses.is_dataclass(kind) and _OWN_MODULE.fullmatch(kind.__module__):
            names = [own.name for own in dataclasses.fields(kind) if own.init]
            fields = {name: self.add(getattr(value, name), name) for name in names}
            return "dataclass", (kind.__module__, kind.__name__, fields)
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

    def _array_node(self, array: np.ndarray) -> tuple[str, Any]:
        if array.dtype.kind in "OSTU":
            # The plain `StringDType` would turn a mark of a missing value into text.
            kind = "O" if hasattr(array.dtype, "na_object") else array.dtype.kind
            return "items", ([self.add(item) for item in array.ravel().tolist()], kind, array.shape)
        stored = array.view(np.int64) if array.dtype.kind in "mM" else array
        name = str(len(self.arrays))
        self.arrays[name] = np.ascontiguousarray(stored)
        return "array", (name, array.dtype.str if array.dtype.kind in "mM" else None, array.shape)


@dataclasses.dataclass
class _Reader:
    arrays: dict[str, np.ndarray]
    modules: Modules
    built: list[Any] = dataclasses.field(default_factory=list)

    def get(self, value: Any) -> Any:
        return self.built[value[0]] if isinstance(value, list) else value

    def build(self, tag: str, content: Any) -> Any:
        match tag, content:
            case "scalar", array:
                return self.get(array)[()]
            case "array", [name, time_type, shape]:
                array = self.arrays[name].reshape(shape)
                return array.view(time_type) if time_type else array
            case "items", [items, "O" | "S" | "T" | "U" as kind, shape]:
                return np.fromiter(map(self.get, items), object, len(items)).reshape(shape).astype(kind)
            case "list" | "tuple", items:
                return (list if tag == "list" else tuple)(map(self.get, items))
            case "dict", pairs:
                return {self.get(key): self.get(item) for key, item in pairs}
            case "csr", parts:
                data, indices, indptr, shape = map(self.get, parts)
                matrix = sparse.csr_array((data, indices, indptr), shape)
                matrix.check_format(full_check=True)  # SciPy's kernels trust their indices.
                return matrix
            case "dataclass", [module, name, fields]:
                return _own_dataclass(module, name)(**{key: self.get(item) for key, item in fields.items()})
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


def _own_dataclass(module: str, name: str) -> type:
    kind = getattr(importlib.import_module(module), name) if _OWN_MODULE.fullmatch(module) else None
    if not (isinstance(kind, type) and dataclasses.is_dataclass(kind) and kind.__module__ == module):
        raise ValueError(f"{module}.{name} is not part of a model")
    return kind
