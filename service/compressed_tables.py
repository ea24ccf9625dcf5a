"""Tables as compressed bytes, for results that must be held for a while. Their reasons repeat themselves."""

import pyarrow as pa


def compress(table: pa.Table, *, use_threads: bool) -> bytes:
    sink, options = (
        pa.BufferOutputStream(),
        pa.ipc.IpcWriteOptions(compression="zstd", use_threads=use_threads),
    )
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def decompress(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content).read_all()
