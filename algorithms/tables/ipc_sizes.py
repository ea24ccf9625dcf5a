"""The size of an Arrow body once decompressed, which Arrow's reader would allocate without asking.

Fields are numbered as in the format's File.fbs and Message.fbs.
"""

import struct
from collections.abc import Iterator

import pyarrow as pa

FILE_SIGNATURE = b"ARROW1"
STREAM_SIGNATURE = b"\xff\xff\xff\xff"
_FOOTER_DICTIONARIES, _FOOTER_BATCHES = 2, 3
_MESSAGE_HEADER, _DICTIONARY_DATA, _BATCH_BUFFERS, _BATCH_COMPRESSION = 2, 1, 2, 3


def decompressed_size(body: bytes) -> int:
    try:
        return sum(map(_message_size, _messages(body)))
    except (struct.error, ValueError, IndexError) as error:
        raise pa.ArrowInvalid("its metadata is damaged.") from error


def _messages(body: bytes) -> Iterator[pa.Message]:
    if not body.startswith(FILE_SIGNATURE):
        yield from pa.ipc.MessageReader.open_stream(body)
        return
    (length,) = struct.unpack("<i", body[-10:-6])
    footer = body[-10 - length : -10]
    for field in (_FOOTER_DICTIONARIES, _FOOTER_BATCHES):
        for offset, _, _ in _structs(footer, _field(footer, _follow(footer, 0), field), "<qqq"):
            yield pa.ipc.read_message(pa.py_buffer(body)[offset:])


def _message_size(message: pa.Message) -> int:
    if message.type not in ("record batch", "dictionary"):
        return 0
    metadata = message.metadata.to_pybytes()
    batch = _field(metadata, _follow(metadata, 0), _MESSAGE_HEADER)
    if message.type == "dictionary":
        batch = _field(metadata, batch, _DICTIONARY_DATA)
    buffers = list(_structs(metadata, _field(metadata, batch, _BATCH_BUFFERS), "<qq"))
    if not _field(metadata, batch, _BATCH_COMPRESSION):
        return sum(length for _, length in buffers)
    return sum(max(struct.unpack_from("<q", message.body, at)[0], length) for at, length in buffers if length)


def _follow(data: bytes, at: int) -> int:
    return at + struct.unpack_from("<I", data, at)[0]


def _field(data: bytes, table: int, number: int) -> int:
    """Where a FlatBuffers table's field points, or 0 if it is absent."""
    offsets = table - struct.unpack_from("<i", data, table)[0]
    slot = 4 + 2 * number
    if slot >= struct.unpack_from("<H", data, offsets)[0]:
        return 0
    (offset,) = struct.unpack_from("<H", data, offsets + slot)
    return offset and _follow(data, table + offset)


def _structs(data: bytes, vector: int, layout: str) -> Iterator[tuple[int, ...]]:
    count = struct.unpack_from("<I", data, vector)[0] if vector else 0
    return struct.iter_unpack(layout, data[vector + 4 : vector + 4 + count * struct.calcsize(layout)])
