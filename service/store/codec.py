"""A `State` as bytes, with no pickles.

    signature | format version, header size, total size | JSON header | arrays, each at a multiple of 64

The header holds the state with null in place of each array, and says where each array belongs. A numpy array
is its raw bytes in C order; an Arrow array or table is an IPC stream.
"""

import json
import struct
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain
from operator import getitem
from typing import Any

import numpy as np
import pyarrow as pa

from isopleth.algorithms.core.state import Json, State
from isopleth.algorithms.tables.writer import Sink
from isopleth.service.errors import Problem

FORMAT_VERSION = 1
SIGNATURE = b"ISOPLETH"
PRELUDE = struct.Struct("<8sQQQ")
ALIGNMENT = 64
CHUNK_BYTES = 4 << 20
ARRAYS = (np.ndarray, pa.Array, pa.ChunkedArray, pa.Table)


class Encoded:
    """Ready to be written. It shares the memory of the state's arrays."""

    def __init__(self, state: State) -> None:
        found: list[tuple[list[str | int], Any]] = []
        plain = _without_arrays(state, [], found)
        entries, pieces, offset = [], [], 0
        for path, array in found:
            entry, content = _packed(array)
            size = sum(map(len, content))
            entries.append({"path": path, "offset": offset, "size": size, **entry})
            pieces += [*content, bytes(-size % ALIGNMENT)]
            offset += size + len(pieces[-1])
        header = json.dumps({"state": plain, "arrays": entries}, separators=(",", ":")).encode()
        header += b" " * (-(PRELUDE.size + len(header)) % ALIGNMENT)
        self.size = PRELUDE.size + len(header) + offset
        self._pieces = [PRELUDE.pack(SIGNATURE, FORMAT_VERSION, len(header), self.size), header, *pieces]

    def chunks(self) -> Iterator[bytes]:
        held: list[memoryview] = []
        room = CHUNK_BYTES
        for piece in [memoryview(piece) for piece in self._pieces]:
            while len(piece) > room:
                yield b"".join([*held, piece[:room]])
                piece, held, room = piece[room:], [], CHUNK_BYTES
            held.append(piece)
            room -= len(piece)
        yield b"".join(held)


def decoded_size(first_chunk: bytes) -> int:
    return PRELUDE.unpack_from(first_chunk)[-1]


def decode(chunks: Iterable[bytes]) -> State:
    """The arrays are writable views of one block of memory."""
    remaining = iter(chunks)
    first = next(remaining)
    signature, version, header_size, size = PRELUDE.unpack_from(first)
    if signature != SIGNATURE or version > FORMAT_VERSION:
        raise Problem(
            409, "newer_format", "This was stored by a later release. Upgrade the service to read it."
        )
    content, filled = np.empty(size, np.uint8), 0
    for chunk in chain([first], remaining):
        content[filled : filled + len(chunk)] = np.frombuffer(chunk, np.uint8)
        filled += len(chunk)
    if filled != size:
        raise OSError(f"Read {filled} of {size} stored bytes.")
    start = PRELUDE.size + header_size
    header = json.loads(content[PRELUDE.size : start].tobytes())
    for entry in header["arrays"]:
        *parents, last = entry["path"]
        array = _unpacked(entry, content[start + entry["offset"] :][: entry["size"]])
        reduce(getitem, parents, header["state"])[last] = array
    return header["state"]


def _without_arrays(value: Any, path: list[str | int], found: list[tuple[list[str | int], Any]]) -> Any:
    if isinstance(value, ARRAYS):
        found.append((path, value))
        return None
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise TypeError(f"The keys of a state are text, but not at {path}.")
        return {key: _without_arrays(item, [*path, key], found) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_arrays(item, [*path, index], found) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _packed(array: Any) -> tuple[Json, list]:
    if isinstance(array, np.ndarray):
        if array.dtype.kind in "OVT":
            raise TypeError(f"An array of {array.dtype} cannot be stored.")
        raw = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        return {"kind": "numpy", "dtype": array.dtype.str, "shape": array.shape}, [raw]
    table = array if isinstance(array, pa.Table) else pa.table({"values": array})
    sink = Sink()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return {"kind": "table" if table is array else "arrow"}, [
        memoryview(piece).cast("B") for piece in sink.written if len(piece)
    ]


def _unpacked(entry: Json, content: np.ndarray) -> Any:
    if entry["kind"] == "numpy":
        return content.view(entry["dtype"]).reshape(entry["shape"])
    table = pa.ipc.open_stream(pa.py_buffer(content)).read_all()
    if entry["kind"] == "table":
        return table
    column = table.column(0)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
